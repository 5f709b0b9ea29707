import { apply, constant } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Operator } from "../ir/operators.ts";
import type { Type } from "../ir/types.ts";

/**
 * Written as `min(add(x, c0), 255)`. A name matches any expression, the same one each time, and a name that
 * starts with `c` matches only a constant.
 */
export type Pattern =
  string | number | { readonly op: Operator; readonly args: readonly Pattern[]; readonly swaps: boolean };

export type Bindings = Readonly<Record<string, Expr>>;

export function parsePattern(text: string): Pattern {
  const tokens = (text.match(/-?[\w.]+|[()]/g) as string[]).reverse();
  const parse = (): Pattern => {
    const word = tokens.pop() as string;
    if (tokens.at(-1) !== "(") return /^-?\d/.test(word) ? Number(word) : word;
    const args: Pattern[] = [];
    tokens.pop();
    while (tokens.at(-1) !== ")") args.push(parse());
    tokens.pop();
    return { op: word as Operator, args, swaps: commutes(word) };
  };
  return parse();
}

const COMMUTATIVE: ReadonlySet<string> = new Set([
  "add",
  "mul",
  "min",
  "max",
  "bitAnd",
  "bitOr",
  "bitXor",
  "eq",
  "and",
  "or",
]);

export function commutes(op: string): boolean {
  return COMMUTATIVE.has(op);
}

/** What the match in progress has bound. Most matches fail, and this way they allocate nothing. */
const boundNames: string[] = [];
const boundNodes: Expr[] = [];
const FAILED = -1;

/** Commutative operators match in either order. */
export function match(pattern: Pattern, node: Expr): Bindings | undefined {
  const count = bind(pattern, node, 0);
  if (count === FAILED) return undefined;
  const bound: Record<string, Expr> = {};
  for (let index = 0; index < count; index++) bound[boundNames[index]] = boundNodes[index];
  return bound;
}

/** Adds to the first `count` bindings, and returns how many there then are. */
function bind(pattern: Pattern, node: Expr, count: number): number {
  if (typeof pattern === "number") return node.op === "const" && Object.is(node.value, pattern) ? count : FAILED;
  if (typeof pattern === "string") {
    for (let index = 0; index < count; index++) {
      if (boundNames[index] === pattern) return boundNodes[index] === node ? count : FAILED;
    }
    if (pattern[0] === "c" && node.op !== "const") return FAILED;
    boundNames[count] = pattern;
    boundNodes[count] = node;
    return count + 1;
  }
  if (node.op !== pattern.op) return FAILED;
  const inOrder = bindAll(pattern.args, node.args, count, 0);
  return inOrder === FAILED && pattern.swaps ? bindAll(pattern.args, node.args, count, 1) : inOrder;
}

function bindAll(patterns: readonly Pattern[], nodes: readonly Expr[], start: number, swap: 0 | 1): number {
  let count = start;
  for (let index = 0; count !== FAILED && index < patterns.length; index++) {
    count = bind(patterns[index], nodes[index ^ swap], count);
  }
  return count;
}

/** A number takes the type of the last operand beside it, or else `type`. */
export function instantiate(pattern: Pattern, bound: Bindings, type: Type): Expr {
  if (typeof pattern === "number") return constant(type, pattern);
  if (typeof pattern === "string") return bound[pattern];
  const built = pattern.args.map((arg) => (typeof arg === "number" ? undefined : instantiate(arg, bound, type)));
  const sibling = built.findLast((arg, index) => arg && (pattern.op !== "select" || index > 0))?.type ?? type;
  return apply(
    pattern.op,
    pattern.args.map((arg, index) => built[index] ?? instantiate(arg, bound, sibling)),
  );
}
