import { getOrInsert, WeakValueMap } from "../base/collections.ts";
import type { Expr } from "./expr.ts";

/** Holds nodes in a binary tree, whose branches follow the bits of their hashes. */
interface Owner {
  users: Listed | undefined;
}

type Listed = Expr &
  Owner & {
    /** Made of constants alone, so that unrelated programs may share it. */
    isClosed: boolean;
    tag: string;
    numbers: readonly number[];
    even: Listed | undefined;
    odd: Listed | undefined;
  };

export const NO_NUMBERS: readonly number[] = [];

const anchors = new WeakMap<object, Owner>();
const closedNodes = new WeakValueMap<string, Listed>();

/**
 * Returns the one node with this `tag`, these `numbers` and these operands. Each node is listed on its newest operand
 * that is not closed, or else on `anchor`, so a program's nodes are collected with it. `create` may fold to a constant.
 */
export function intern(
  tag: string,
  numbers: readonly number[],
  args: readonly Expr[],
  create: () => Expr,
  anchor?: object,
): Expr {
  let hash = tag.length;
  let newest: Listed | undefined;
  for (let index = 0; index < numbers.length; index++) hash = mix(hash, numbers[index]);
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] as Listed;
    hash = mix(hash, arg.id);
    if (!arg.isClosed && (newest === undefined || arg.id > newest.id)) newest = arg;
  }
  const owner = newest ?? (anchor && getOrInsert(anchors, anchor, newOwner));
  if (!owner) return internClosed(`${tag} ${numbers} ${args.map(({ id }) => id)}`, create);

  let bits = hash;
  for (let node = owner.users; node; bits >>>= 1) {
    if (node.tag === tag && areSame(node.args, args) && areSame(node.numbers, numbers)) return node;
    node = bits & 1 ? node.odd : node.even;
  }
  const node = create() as Listed;
  if (node.isClosed) return node;
  node.tag = tag;
  node.numbers = numbers;
  list(node, owner, hash);
  return node;
}

function newOwner(): Owner {
  return { users: undefined };
}

function mix(hash: number, value: number): number {
  return Math.imul(hash ^ value, 0x9e3779b1) >>> 8;
}

export function areSame<Item>(a: readonly Item[], b: readonly Item[]): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

/** Starts from the root again, since making a node may have listed others. */
function list(node: Listed, owner: Owner, hash: number): void {
  owner.users ??= node;
  for (let parent = owner.users, bits = hash; parent !== node; bits >>>= 1) {
    if (bits & 1) parent = parent.odd ??= node;
    else parent = parent.even ??= node;
  }
}

function internClosed(key: string, create: () => Expr): Expr {
  return getOrInsert(closedNodes, key, () => Object.assign(create() as Listed, { isClosed: true }));
}

const serials = new WeakMap<object, number>();
let nextSerial = 0;

/** A number that stands for an object's identity. */
export function serialOf(object: object): number {
  return getOrInsert(serials, object, () => nextSerial++);
}
