import { getOrInsert } from "../base/collections.ts";
import type { Expr, Variable } from "./expr.ts";
import { rootsOf, type Stage } from "./graph.ts";
import { ELEMENTARY } from "./operators.ts";
import type { Range } from "./range.ts";
import type { Type } from "./types.ts";

/** What a kind of node has beside the fields that all share. */
export type Payload<Node extends Expr> = Omit<Node, keyof Expr>;

/** What is remembered on a node itself, which is far quicker than a `WeakMap` and lasts just as long. */
export interface Notes {
  /** The `KINDS` of the node and of all beneath it. */
  readonly kinds: number;
  /** The simplifier's. */
  simplest: Expr | undefined;
  linear: unknown;
}

/** The kinds of node that passes often look for, as bits. */
const KINDS = { call: 1, read: 2, load: 4, within: 8, reduce: 16, loop: 32, elementary: 128 } as const;
/** The bit of a call whose stage may fail. */
const CHECKED_CALL = 64;
const bitOfKind: ReadonlyMap<string, number> = new Map([
  ...Object.entries(KINDS),
  ...ELEMENTARY.map((op) => [op, KINDS.elementary] as const),
]);

export const NO_VARIABLES: readonly Variable[] = [];

let nextId = 0;

/** Makes a node that equals no other. */
export function createNode<Node extends Expr>(
  op: Node["op"],
  payload: Payload<Node> | undefined,
  type: Type,
  lanes: number,
  args: readonly Expr[],
  range: Range,
  free: readonly Variable[] = freeIn(args),
): Node {
  let kinds = bitOfKind.get(op) ?? 0;
  for (let index = 0; index < args.length; index++) kinds |= (args[index] as Expr & Notes).kinds;
  if (op === "call") kinds |= kindsOfCall((payload as unknown as { stage: Stage }).stage);
  // Every node has the fields of every kind, since engines are slow in code that meets objects of many shapes.
  // Even one count of lanes that is held as a double would change the shape.
  // biome-ignore format: a line for each purpose
  const node = {
    id: nextId++, op, type, lanes: lanes | 0, args, range, free,
    kinds, simplest: undefined, linear: undefined,
    isClosed: op === "const", tag: "", numbers: undefined, users: undefined, even: undefined, odd: undefined,
    value: undefined, name: undefined, slot: undefined, role: undefined, stage: undefined, component: undefined,
    buffer: undefined, fault: undefined, reducer: undefined, variable: undefined, state: undefined,
    element: undefined, run: undefined, pattern: undefined, immediates: undefined,
  };
  return (payload ? Object.assign(node, payload) : node) as unknown as Node;
}

/** Makes a test for whether a node or anything beneath it is of one of these kinds. It walks nothing. */
export function holding(...wanted: (keyof typeof KINDS)[]): (root: Expr) => boolean {
  const bits = wanted.reduce((all, kind) => all | KINDS[kind], 0);
  return (root) => ((root as Expr & Notes).kinds & bits) !== 0;
}

/** Whether a value depends on memory, as opposed to coordinates and parameters alone. */
export const readsMemory = holding("call", "read", "load");
export const hasCall = holding("call");
export const hasReduction = holding("reduce");

/** Whether computing a value may reject the call, through a `within` in it or in a stage that it calls. */
export function mayFail(node: Expr): boolean {
  return ((node as Expr & Notes).kinds & (KINDS.within | CHECKED_CALL)) !== 0;
}

export function freeIn(nodes: readonly Expr[]): readonly Variable[] {
  let free = NO_VARIABLES;
  for (let index = 0; index < nodes.length; index++) free = merge(free, nodes[index].free);
  return free;
}

/** Returns one of its arguments where it can, so that most nodes share their lists. */
function merge(a: readonly Variable[], b: readonly Variable[]): readonly Variable[] {
  if (a === b || covers(a, b)) return a;
  if (covers(b, a)) return b;
  const merged: Variable[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (j === b.length || (i < a.length && a[i].id < b[j].id)) merged.push(a[i++]);
    else {
      if (a[i] === b[j]) i++;
      merged.push(b[j++]);
    }
  }
  return merged;
}

function covers(whole: readonly Variable[], part: readonly Variable[]): boolean {
  let found = 0;
  for (let index = 0; index < whole.length && found < part.length; index++) if (whole[index] === part[found]) found++;
  return found === part.length;
}

const callKinds = new WeakMap<Stage, number>();

function kindsOfCall(stage: Stage): number {
  return getOrInsert(callKinds, stage, () => (rootsOf(stage).some(mayFail) ? CHECKED_CALL : 0));
}
