import { isPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { abs, add, apply, div, divide, eq, lt, max, mod, mul, neg, select, sub, toInt, toReal } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { includes, magnitude } from "../ir/range.ts";
import { match, parsePattern } from "../simplify/pattern.ts";

// Division, in terms of operations that machines are quick at. Every expansion is exact.

/** Whether a machine's own division means the same as `div`, `mod` and `rem`. */
function isPlain({ args: [a, b] }: Expr): boolean {
  return a.range.min >= 0 && b.range.min > 0;
}

/** Gives nothing where a shift, a mask or the machine's own division is the best there is. */
export function expandDivision(node: Expr, target: Capabilities): Expr | undefined {
  const [a, b] = node.args;
  if (node.op !== "rem" && b.op === "const" && isPowerOfTwo(b.value)) return undefined;
  if (includes(b.range, 0)) return guardZero(node);
  if (b.op === "const" && b.value < 0 && node.op === "div") return div(neg(a), -b.value);
  const quick = node.lanes > 1 && Math.max(magnitude(a.range), magnitude(b.range)) < 2 ** 52;
  if (node.op === "rem") return quick ? select(lt(a, 0), neg(mod(abs(a), abs(b))), mod(abs(a), abs(b))) : undefined;
  if (b.op === "const" && b.value > 0 && a.range.min < 0 && magnitude(a.range) < 2 ** 52) {
    const lift = Math.ceil(-a.range.min / b.value);
    const lifted = apply(node.op as "div" | "mod", [add(a, lift * b.value), b]);
    return node.op === "div" ? sub(lifted, lift) : lifted;
  }
  if (quick) return node.op === "mod" ? sub(a, mul(div(a, b), b)) : vectorQuotient(node, target);
  return isPlain(node) ? undefined : fromTruncated(node);
}

/** Ranges cannot leave out just zero, so the divisor's sign moves to the dividend. */
function guardZero(node: Expr): Expr {
  const [a, b] = node.args;
  const size = max(abs(b), 1);
  const op = node.op as "div" | "mod" | "rem";
  if (op === "rem" || b.range.min >= 0) return select(eq(b, 0), 0, apply(op, [a, size]));
  const flipped = apply(op, [select(lt(b, 0), neg(a), a), size]);
  return select(eq(b, 0), 0, op === "div" ? flipped : select(lt(b, 0), neg(flipped), flipped));
}

const ROUNDED_QUOTIENT = parsePattern("add(div(x, y), select(lt(y, add(mul(mod(x, y), 2), mod(div(x, y), 2))), 1, 0))");

/** A quotient that is rounded half to even. One that is no half lies too far from any for a real one to reach it. */
export function expandRoundedQuotient(node: Expr): Expr | undefined {
  const { x, y } = (node.op === "add" && node.lanes > 1 && match(ROUNDED_QUOTIENT, node)) || {};
  if (!x || !y || y.range.min < 0 || Math.max(magnitude(x.range), y.range.max) >= 2 ** 23) return undefined;
  const rounded = toInt(divide(toReal("f32", x), toReal("f32", max(y, 1))), node.range.min, node.range.max);
  return y.range.min > 0 ? rounded : select(eq(y, 0), 0, rounded);
}

function fromTruncated(node: Expr): Expr {
  const [a, b] = node.args;
  if (b.range.max < 0) return node.op === "div" ? div(neg(a), neg(b)) : neg(mod(neg(a), neg(b)));
  // Below zero, a quotient that rounds down mirrors the one of -1 - a.
  const mirrored = div(max(max(a, sub(-1, a)), 0), b);
  return node.op === "div" ? select(lt(a, 0), sub(-1, mirrored), mirrored) : sub(a, mul(div(a, b), b));
}

function vectorQuotient(node: Expr, target: Capabilities): Expr {
  const [a, b] = node.args;
  const byConstant = b.op === "const" ? byConstantFactor(a, b.value, target) : undefined;
  if (byConstant) return byConstant;
  // A quotient that is not whole lies too far from the next whole number to be rounded onto it.
  const type = Math.max(magnitude(a.range), magnitude(b.range)) < 2 ** 23 ? "f32" : "f64";
  // With a half added, no quotient is near a whole number, and a shared divisor's reciprocal is close enough.
  const isShared = b.lanes === 1 && b.range.min > 0 && magnitude(a.range) < (type === "f32" ? 2 ** 21 : 2 ** 50);
  const [dividend, divisor] = [a, b].map((each) => toReal(type, each));
  const quotient = isShared ? mul(add(dividend, 0.5), divide(1, divisor)) : divide(dividend, divisor);
  return toInt(apply("floor", [quotient]), node.range.min, node.range.max);
}

function byConstantFactor(a: Expr, divisor: number, target: Capabilities): Expr | undefined {
  const byHighHalf = target.idioms.mulhi_u && a.range.max < 2 ** 16 ? byProduct(a, divisor, 2 ** 16) : undefined;
  return byHighHalf ?? byRoundedProduct(a, divisor, target) ?? byProduct(a, divisor, 2 ** 32 / a.range.max);
}

/** `a div 9` is `((a - 4) × 3641 + 2¹⁴) >> 15` for small `a`: one 16-bit instruction. */
function byRoundedProduct(a: Expr, divisor: number, target: Capabilities): Expr | undefined {
  const largest = a.range.max;
  if (!target.idioms.q15mulr || largest >= 2 ** 15) return undefined;
  for (let scale = 2 ** 15; scale / divisor < 2 ** 15 - 1; scale *= 2) {
    for (const factor of [Math.ceil(scale / divisor), Math.floor(scale / divisor)]) {
      const bias = -Math.floor(2 ** 14 / Math.max(factor, 1));
      const isRight = (value: number): boolean =>
        Math.floor(((value + bias) * factor + 2 ** 14) / scale) === Math.floor(value / divisor);
      // The error is linear between steps of the quotient, so the first and last steps bound it.
      const lastStep = largest - (largest % divisor);
      if (![0, Math.min(divisor - 1, largest), Math.max(lastStep - 1, 0), lastStep, largest].every(isRight)) continue;
      return div(div(add(mul(add(a, bias), factor), 2 ** 14), 2 ** 15), scale / 2 ** 15);
    }
  }
  return undefined;
}

function byProduct(a: Expr, divisor: number, factorLimit: number): Expr | undefined {
  const largest = a.range.max;
  for (let scale = 2; Math.ceil(scale / divisor) < factorLimit && scale <= 2 ** 40; scale *= 2) {
    const factor = Math.ceil(scale / divisor);
    if ((factor * divisor - scale) * largest < scale) return div(mul(a, factor), scale);
  }
  return undefined;
}
