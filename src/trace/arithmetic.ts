import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Operator } from "../ir/operators.ts";
import { ANY_REAL, between, contains } from "../ir/range.ts";
import { isInteger, isWhole, lift, type Numeric, promote, recordNumber, type Traced, uniformity } from "./values.ts";

/** An operator that gives a real, whatever it is given. */
export function realOperation(op: Operator, operands: readonly Traced[], whole = false): Numeric {
  const [reals, traits] = promote(operands);
  return recordNumber(ir.apply(op, reals), { ...traits, whole });
}

/** An operator that gives an integer for integers, and a whole real for whole reals. */
export function closedOperation(op: Operator, operands: readonly Traced[], realOp: Operator = op): Numeric {
  if (!operands.every(isInteger)) return realOperation(realOp, operands, operands.every(isWhole));
  const integers = operands.map(({ expr }) => expr);
  return recordNumber(ir.apply(op, integers), uniformity(operands));
}

export function quotient(a: Traced, b: Traced): Numeric {
  if (!isInteger(a) || !isInteger(b)) return realOperation("divide", [a, b]);
  if (b.expr.op === "const" && Math.abs(b.expr.value) === 1) return closedOperation("mul", [a, b]);
  const [reals, traits] = promote([a, b]);
  const ratio = b.expr.range.max < 0 ? ([ir.neg(a.expr), ir.neg(b.expr)] as const) : ([a.expr, b.expr] as const);
  return recordNumber(ir.apply("divide", reals), { ...traits, ratio });
}

/** `min` or `max`. The infinity or huge real that such a search starts from leaves an integer an integer. */
export function extreme(op: "min" | "max", a: Traced, b: Traced): Numeric {
  const neverWins = ({ expr, traits }: Traced, other: Traced): boolean => {
    if (expr.op !== "const" || expr.type === "int" || traits.wide) return false;
    const { min, max } = isInteger(other) ? other.expr.range : ANY_REAL;
    return op === "min" ? expr.value >= max : expr.value <= min;
  };
  return neverWins(a, b) ? b : neverWins(b, a) ? a : closedOperation(op, [a, b]);
}

/** Each product rounds, so beyond this power of a real `pow` is the more accurate. */
const HIGHEST_MULTIPLIED_POWER = 5;

export function power(base: Traced, exponent: Traced): Numeric {
  const { expr } = exponent;
  if (expr.op === "const" && isInteger(exponent)) {
    if (expr.value === 0) return 1;
    if (isInteger(base) && expr.value > 0) return recordNumber(raised(base.expr, expr.value), base.traits);
    if (Math.abs(expr.value) <= HIGHEST_MULTIPLIED_POWER) {
      const [[real], traits] = promote([base]);
      const product = raised(real, Math.abs(expr.value));
      if (expr.value < 0) return recordNumber(ir.divide(1, product), traits);
      return recordNumber(product, { ...traits, whole: isWhole(base) });
    }
  }
  if (base.expr === ir.int(2) && isInteger(exponent) && contains(between(0, 31), expr.range)) {
    return recordNumber(ir.apply("shl", [ir.int(1), expr]), exponent.traits);
  }
  return realOperation("pow", [base, exponent]);
}

function raised(base: Expr, count: number): Expr {
  if (count === 1) return base;
  const root = raised(base, Math.floor(count / 2));
  const square = ir.mul(root, root);
  return count % 2 === 0 ? square : ir.mul(square, base);
}

export function sign(value: Traced): Numeric {
  const { expr, traits } = value;
  if (isInteger(value)) return recordNumber(ir.clamp(expr, -1, 1), traits);
  const unit = ir.select(ir.lt(0, expr), 1, ir.select(ir.lt(expr, 0), -1, expr));
  return recordNumber(ir.clamp(unit, -1, 1), { uniform: traits.uniform, wide: traits.wide, whole: true });
}

export function hypot(operands: readonly Traced[]): Numeric {
  if (operands.length === 1) return closedOperation("abs", operands);
  return operands.reduce((total, each) => lift(realOperation("hypot", [total, each])));
}
