import { apply, constant } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Operator } from "../ir/operators.ts";
import type { Type } from "../ir/types.ts";

/**
 * Written as `min(add(x, c0), 255)`. A name matches any expression, the same one each time, and a name that
 * starts with `c` matches only a constant.
 */
export type Pattern = string | number | { readonly op: Operator; readonly args: readonly Pattern[] };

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
    return { op: word as Operator, args };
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

/** Commutative operators match in either order. */
export function match(pattern: Pattern, node: Expr, bound: Bindings = {}): Bindings | undefined {
  if (typeof pattern === "number") return node.op === "const" && Object.is(node.value, pattern) ? bound : undefined;
  if (typeof pattern === "string") {
    if (pattern in bound) return bound[pattern] === node ? bound : undefined;
    return pattern[0] === "c" && node.op !== "const" ? undefined : { ...bound, [pattern]: node };
  }
  if (node.op !== pattern.op) return undefined;
  const inOrder = matchAll(pattern.args, node.args, bound);
  return inOrder ?? (commutes(node.op) ? matchAll(pattern.args, node.args.toReversed(), bound) : undefined);
}

function matchAll(patterns: readonly Pattern[], nodes: readonly Expr[], start: Bindings): Bindings | undefined {
  let bound: Bindings | undefined = start;
  for (let index = 0; bound && index < patterns.length; index++) bound = match(patterns[index], nodes[index], bound);
  return bound;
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
