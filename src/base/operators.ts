/** Real functions that no machine has. They mean what `Math` means, and `fmod` is JavaScript's `%`. */
export const ELEMENTARY = [
  ...(["exp", "expm1", "log", "log1p", "log2", "log10", "pow", "cbrt", "hypot", "fmod"] as const),
  ...(["sin", "cos", "tan", "asin", "acos", "atan", "atan2"] as const),
  ...(["sinh", "cosh", "tanh", "asinh", "acosh", "atanh"] as const),
] as const;

export type Elementary = (typeof ELEMENTARY)[number];

/** Operations that are functions of their operands' values alone. Operands of one operator share a type, unless noted. */
export type Operator =
  // Integers or reals. `min` and `max` treat NaN and −0 as `Math` does.
  | ("add" | "sub" | "mul" | "neg" | "abs" | "min" | "max")
  // Integers. `div` rounds down, `mod` takes the divisor's sign and `rem` the dividend's. All give 0 for a zero divisor.
  | ("div" | "mod" | "rem")
  // Integers as endless two's complement. A shift's count lies between 0 and 63.
  | ("bitAnd" | "bitOr" | "bitXor" | "shl" | "shr")
  // `wrap(a, bits)` is the signed integer with a's low `bits` bits: 8, 16 or 32. `clz` takes an unsigned 32-bit value.
  | ("wrap" | "clz")
  // Reals. `round` takes halves upwards, as `Math.round` does, and `nearest` takes them to even.
  | ("divide" | "sqrt" | "floor" | "ceil" | "trunc" | "round" | "nearest" | Elementary)
  // `toInt(real, low, high)` rounds halves to even, takes NaN as 0, and then saturates to its constant limits.
  | ("toF32" | "toF64" | "toInt")
  // A real's encoding as a signed integer, and back from an integer's low bits.
  | ("toBits" | "f32FromBits" | "f64FromBits")
  // `eq` also takes booleans.
  | ("eq" | "lt" | "le")
  // `and` and `or` need their second operand only where the first does not decide. `likely` marks the interior's case.
  | ("and" | "or" | "not" | "likely")
  // `select(test, yes, no)` and `mux(index, ...cases)` need only the case chosen. The index must name a case.
  | ("select" | "mux");

const elementary: ReadonlySet<string> = new Set(ELEMENTARY);

export function isElementary(op: string): op is Elementary {
  return elementary.has(op);
}

/** The operators that take a real to a whole real. */
export const ROUNDINGS: ReadonlySet<string> = new Set(["floor", "ceil", "trunc", "round", "nearest"]);
