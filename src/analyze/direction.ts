import type { Expr, Variable } from "../ir/expr.ts";
import { folder, uses } from "../ir/traverse.ts";

/** How a value moves as a variable rises: 1 if it never falls, −1 if it never rises, 0 if it stays, else NaN. */
export function directionOf(root: Expr, along: Variable): number {
  const shortcut = (node: Expr): number | undefined => (node === along ? 1 : uses(node, along) ? undefined : 0);
  return folder<number>(combine, shortcut)(root);
}

function together(a: number, b: number): number {
  return a === 0 ? b : b === 0 || a === b ? a : Number.NaN;
}

function signOf({ range }: Expr): number {
  return range.min >= 0 ? 1 : range.max <= 0 ? -1 : Number.NaN;
}

function combine(node: Expr, [a, b]: number[]): number {
  if (node.range.nan || node.args.some((arg) => arg.range.nan)) return Number.NaN;
  switch (node.op) {
    case "add":
    case "min":
    case "max":
      return together(a, b);
    case "sub":
      return together(a, -b);
    case "neg":
      return -a;
    case "mul":
      return a === 0 ? b * signOf(node.args[0]) : b === 0 ? a * signOf(node.args[1]) : Number.NaN;
    case "div":
    case "divide":
      return b === 0 ? a * signOf(node.args[1]) : Number.NaN;
    case "floor":
    case "ceil":
    case "trunc":
    case "round":
    case "nearest":
    case "toF32":
    case "toF64":
    case "toInt":
      return a;
    default:
      return Number.NaN;
  }
}
