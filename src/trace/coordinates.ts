import { MAX_COORDINATE } from "../base/limits.ts";
import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { magnitude } from "../ir/range.ts";
import { folder } from "../ir/traverse.ts";
import { operandOf } from "./coercion.ts";
import { isNumeric } from "./merge.ts";
import { refuse } from "./session.ts";
import { Choice, describe, isInteger, isWhole } from "./values.ts";

/** The integer that a coordinate, index, size or range end stands for. `role` names it in errors. */
export function coordinateOf(value: unknown, role: string): Expr {
  if (!isNumeric(value) && !(value instanceof Choice)) {
    refuse("not-a-number", `${role} must be a number, but is ${describe(value)}.`, "Pass a whole number.");
  }
  const operand = operandOf(value);
  if (isInteger(operand)) return operand.expr;
  if (isWhole(operand)) return integerOfWhole(operand.expr);
  return refuse(
    "fractional-coordinate",
    `${role} must be a whole number, but ${typeof value === "number" ? `is ${value}` : "may have a fraction"}.`,
    "Round it with Math.floor or Math.round. To read between pixels, `mix` the two neighbours.",
  );
}

const PUSHED_THROUGH: ReadonlySet<string> = new Set(["toF32", "toF64", "min", "max", "select", "add", "sub"]);

/** Converts as early as it can, so that `left` and `left + 1` share one conversion and differ by an integer. */
function integerOfWhole(whole: Expr): Expr {
  const convert = (real: Expr): Expr => ir.toInt(real, -MAX_COORDINATE, MAX_COORDINATE);
  return folder<Expr>(
    (node, operands) => (node.op === "toF32" || node.op === "toF64" ? operands[0] : ir.withArgs(node, operands)),
    (node) => {
      if (node.type === "int" || node.type === "bool") return node;
      const isOffset = node.op === "add" || node.op === "sub";
      return PUSHED_THROUGH.has(node.op) && (!isOffset || node.args.some(isExactOffset)) ? undefined : convert(node);
    },
  )(whole);
}

/** An integer in a real's clothes. A constant must be too small to bring a saturated value far back. */
function isExactOffset(real: Expr): boolean {
  if (real.op === "const") return magnitude(real.range) <= 2 ** 24;
  return (real.op === "toF32" || real.op === "toF64") && real.args[0].type === "int";
}
