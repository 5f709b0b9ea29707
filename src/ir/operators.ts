import type { Operator } from "../base/operators.ts";
import type { Type } from "./types.ts";

export * from "../base/operators.ts";

export function resultType(op: Operator, operands: readonly { readonly type: Type }[]): Type {
  switch (op) {
    case "eq":
    case "lt":
    case "le":
      return "bool";
    case "toF32":
    case "f32FromBits":
      return "f32";
    case "toF64":
    case "f64FromBits":
      return "f64";
    case "toInt":
    case "toBits":
      return "int";
    case "select":
    case "mux":
      return operands[1].type;
    default:
      return operands[0].type;
  }
}
