import type { Expr } from "../ir/expr.ts";
import type { Elementary } from "../ir/operators.ts";
import { cbrt, fmod, hypot } from "./algebraic.ts";
import { cosh, exp, expm1, sinh, tanh } from "./exponential.ts";
import { acosh, asinh, atanh, log, log1p, log2, log10 } from "./logarithm.ts";
import { pow } from "./power.ts";
import { acos, asin, atan, atan2, cos, sin, tan } from "./trigonometric.ts";

const EXPANSIONS: Record<Elementary, (...args: Expr[]) => Expr> = {
  ...{ exp, expm1, log, log1p, log2, log10, pow, cbrt, hypot, fmod },
  ...{ sin, cos, tan, asin, acos, atan, atan2 },
  ...{ sinh, cosh, tanh, asinh, acosh, atanh },
};

/**
 * Spells out an elementary function of scalar reals in primitive operators, within 4 ulp of JavaScript's result.
 * The operands' ranges make it shorter and never change its bits, but a constant exponent of `pow` may.
 * The expansion may hold `loop` nodes and table `read`s, and its real arithmetic must not be reordered.
 */
export function expandElementary(op: Elementary, args: readonly Expr[]): Expr {
  return EXPANSIONS[op](...args);
}
