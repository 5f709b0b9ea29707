import type { Expr, Variable } from "./expr.ts";
import type { Range } from "./range.ts";
import type { Type } from "./types.ts";

/** What distinguishes one kind of node from another. */
type Payload<Node extends Expr> = Omit<Node, "id" | "type" | "lanes" | "args" | "range" | "free">;

export const NO_VARIABLES: readonly Variable[] = [];

let nextId = 0;

/** Makes a node that equals no other. */
export function createNode<Node extends Expr>(
  payload: Payload<Node>,
  type: Type,
  lanes: number,
  args: readonly Expr[],
  range: Range,
  free: readonly Variable[] = freeIn(args),
): Node {
  const node = { id: nextId++, op: payload.op, type, lanes, args, range, free, users: undefined };
  return Object.assign(node, payload) as unknown as Node;
}

interface Owner {
  users?: Map<string, Expr>;
}

const anchors = new WeakMap<object, Owner>();

/**
 * Returns the one node with this `tag` and these operands. Each node is listed on its newest operand that is not a
 * constant, or else on `anchor`. So no global table exists, and a program's nodes are collected with it.
 */
export function intern(tag: string, args: readonly Expr[], create: () => Expr, anchor: object = args[0]): Expr {
  let key = tag;
  let newest: Expr | undefined;
  for (const arg of args) {
    key += `,${arg.id}`;
    if (arg.op !== "const" && (newest === undefined || arg.id > newest.id)) newest = arg;
  }
  const owner = (newest as Owner | undefined) ?? ownerFor(anchor);
  owner.users ??= new Map();
  let node = owner.users.get(key);
  if (node === undefined) {
    node = create();
    owner.users.set(key, node);
  }
  return node;
}

function ownerFor(anchor: object): Owner {
  if (!anchors.has(anchor)) anchors.set(anchor, {});
  return anchors.get(anchor) as Owner;
}

const serials = new WeakMap<object, number>();

/** A number that stands for an object's identity in a tag. */
export function serialOf(object: object): number {
  if (!serials.has(object)) serials.set(object, nextId++);
  return serials.get(object) as number;
}

export function freeIn(nodes: readonly Expr[]): readonly Variable[] {
  let free = NO_VARIABLES;
  for (const node of nodes) free = merge(free, node.free);
  return free;
}

/** Returns one of its arguments where it can, so that most nodes share their lists. */
function merge(a: readonly Variable[], b: readonly Variable[]): readonly Variable[] {
  if (a === b || b.length === 0) return a;
  if (a.length === 0) return b;
  const merged: Variable[] = [];
  let [i, j] = [0, 0];
  while (i < a.length || j < b.length) {
    if (j === b.length || (i < a.length && a[i].id < b[j].id)) merged.push(a[i++]);
    else {
      if (a[i] === b[j]) i++;
      merged.push(b[j++]);
    }
  }
  if (merged.length === a.length) return a;
  return merged.length === b.length ? b : merged;
}
