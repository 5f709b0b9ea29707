import type { Expr, Variable } from "./expr.ts";
import { rootsOf, type Stage } from "./graph.ts";
import type { Range } from "./range.ts";
import type { Type } from "./types.ts";

/** What a kind of node has beside the fields that all share. */
export type Payload<Node extends Expr> = Omit<Node, keyof Expr>;

/** What is remembered on a node itself, which is far quicker than a `WeakMap` and lasts just as long. */
export interface Notes {
  readonly isFromMemory: boolean;
  readonly isChecked: boolean;
  /** The simplifier's. */
  simplest: Expr | undefined;
  linear: unknown;
}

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
  const isFromMemory = op === "call" || op === "read" || op === "load" || args.some(readsMemory);
  const callee = op === "call" ? (payload as unknown as { stage: Stage }).stage : undefined;
  const isChecked = op === "within" || args.some(mayFail) || (callee !== undefined && rootsOf(callee).some(mayFail));
  // Every node has the fields of every kind, since engines are slow in code that meets objects of many shapes.
  // Even one count of lanes that is held as a double would change the shape.
  // biome-ignore format: a line for each purpose
  const node = {
    id: nextId++, op, type, lanes: lanes | 0, args, range, free,
    isFromMemory, isChecked, simplest: undefined, linear: undefined,
    isClosed: op === "const", tag: "", numbers: undefined, users: undefined, even: undefined, odd: undefined,
    value: undefined, name: undefined, slot: undefined, role: undefined, stage: undefined, component: undefined,
    buffer: undefined, fault: undefined, reducer: undefined, variable: undefined, state: undefined,
    element: undefined, run: undefined, pattern: undefined, immediates: undefined,
  };
  return (payload ? Object.assign(node, payload) : node) as unknown as Node;
}

/** Whether a value depends on memory, as opposed to coordinates and parameters alone. */
export function readsMemory(node: Expr): boolean {
  return (node as Expr & Notes).isFromMemory;
}

/** Whether computing a value may reject the call, through a `within` in it or in a stage that it calls. */
export function mayFail(node: Expr): boolean {
  return (node as Expr & Notes).isChecked;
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
