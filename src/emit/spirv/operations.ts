import { bug } from "../../base/errors.ts";
import type { KernelOp, KernelType } from "../../base/gpu-kernel.ts";
import type { Encoder, Id } from "./encoder.ts";

type Name = Parameters<Encoder["compute"]>[0];
type Expansion = (encoder: Encoder, type: Id, operands: readonly Id[]) => Id;

/** One instruction, one for each kind of the first operand, or several in a row. */
type Spelling = Name | Readonly<Partial<Record<"b32" | "real" | "bool", Name>>> | Expansion;

const pairType = (encoder: Encoder): Id => encoder.vector(encoder.scalar("b32"), 2);

const half =
  (index: number): Expansion =>
  (encoder, type, [real]) =>
    encoder.compute("CompositeExtract", type, encoder.compute("Bitcast", pairType(encoder), real), index);

const SPELLINGS: Readonly<Record<KernelOp, Spelling>> = {
  add: { b32: "IAdd", real: "FAdd" },
  sub: { b32: "ISub", real: "FSub" },
  mul: { b32: "IMul", real: "FMul" },
  neg: { b32: "SNegate", real: "FNegate" },
  abs: { b32: "SAbs", real: "FAbs" },
  min_s: "SMin",
  min_u: "UMin",
  max_s: "SMax",
  max_u: "UMax",
  div_s: "SDiv",
  div_u: "UDiv",
  // Vulkan leaves OpSRem undefined for negative operands.
  rem_s: (encoder, type, [a, b]) =>
    encoder.compute("ISub", type, a, encoder.compute("IMul", type, encoder.compute("SDiv", type, a, b), b)),
  rem_u: "UMod",
  shr_s: "ShiftRightArithmetic",
  shr_u: "ShiftRightLogical",
  shl: "ShiftLeftLogical",
  lt_s: "SLessThan",
  lt_u: "ULessThan",
  le_s: "SLessThanEqual",
  le_u: "ULessThanEqual",
  clz: (encoder, type, [a]) => encoder.compute("ISub", type, encoder.word(31), encoder.compute("FindUMsb", type, a)),
  extract_s: "BitFieldSExtract",
  extract_u: "BitFieldUExtract",
  and: { b32: "BitwiseAnd", bool: "LogicalAnd" },
  or: { b32: "BitwiseOr", bool: "LogicalOr" },
  xor: { b32: "BitwiseXor", bool: "LogicalNotEqual" },
  not: { b32: "Not", bool: "LogicalNot" },
  eq: { b32: "IEqual", real: "FOrdEqual", bool: "LogicalEqual" },
  select: "Select",
  div: "FDiv",
  sqrt: "Sqrt",
  floor: "Floor",
  ceil: "Ceil",
  trunc: "Trunc",
  nearest: "RoundEven",
  min: "FMin",
  max: "FMax",
  lt: "FOrdLessThan",
  le: "FOrdLessThanEqual",
  convert_s: "ConvertSToF",
  convert_u: "ConvertUToF",
  convert: "FConvert",
  to_s: "ConvertFToS",
  to_u: "ConvertFToU",
  reinterpret: "Bitcast",
  low: half(0),
  high: half(1),
  join: (encoder, type, halves) =>
    encoder.compute("Bitcast", type, encoder.compute("CompositeConstruct", pairType(encoder), ...halves)),
};

/** A driver may not fuse or reorder these, since the maths functions rely on how each one rounds. */
const ROUNDED: ReadonlySet<Name> = new Set(["FAdd", "FSub", "FMul", "FDiv"]);

/** `given` is the first operand's type. */
export function writeOperation(
  encoder: Encoder,
  op: KernelOp,
  given: KernelType,
  type: Id,
  operands: readonly Id[],
): Id {
  const spelling = SPELLINGS[op];
  if (typeof spelling === "function") return spelling(encoder, type, operands);
  const kind = given === "f32" || given === "f64" ? "real" : given;
  const name = typeof spelling === "string" ? spelling : (spelling[kind] ?? bug(`a kernel applies ${op} to ${given}`));
  const id = encoder.compute(name, type, ...operands);
  if (ROUNDED.has(name)) encoder.decorate(id, "NoContraction");
  return id;
}
