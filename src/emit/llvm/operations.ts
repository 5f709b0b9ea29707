import { bug } from "../../base/errors.ts";
import { bool } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { isReal, type RealType, type Type } from "../../ir/types.ts";
import { bitsOf, bitsType, type MachineOp, SMALL_REAL } from "../../legalize/machine.ts";
import { binary, bitcast, cast, choose, compare, intrinsic, like, llvm, suffixOf } from "./nodes.ts";

// Machine operations in portable IR, on scalars or on single registers.

type Table = Readonly<Partial<Record<MachineOp, string>>>;

const INTEGER_BINARY: Table = {
  ...{ add: "add", sub: "sub", mul: "mul", and: "and", or: "or", xor: "xor" },
  ...{ shl: "shl", shr_s: "ashr", shr_u: "lshr", div_s: "sdiv", div_u: "udiv", rem_u: "urem" },
};
const REAL_BINARY: Table = { add: "fadd", sub: "fsub", mul: "fmul", div: "fdiv" };
const INTEGER_TESTS: Table = { eq: "eq", lt_s: "slt", lt_u: "ult", le_s: "sle", le_u: "ule" };
const REAL_TESTS: Table = { eq: "oeq", lt: "olt", le: "ole" };
const CASTS: Table = {
  extend_s: "sext",
  extend_u: "zext",
  truncate: "trunc",
  convert_s: "sitofp",
  convert_u: "uitofp",
};
const INTRINSICS: Table = {
  ...{ min_s: "smin", min_u: "umin", max_s: "smax", max_u: "umax" },
  ...{ add_sat_s: "sadd.sat", add_sat_u: "uadd.sat", sub_sat_s: "ssub.sat", sub_sat_u: "usub.sat" },
  ...{ sqrt: "sqrt", floor: "floor", ceil: "ceil", trunc: "trunc", nearest: "nearbyint", fma: "fma" },
};

export function operation(op: MachineOp, type: Type, args: readonly Expr[]): Expr {
  const [a, b, c] = args;
  const real = isReal(a.type);
  const arithmetic = (real ? REAL_BINARY : INTEGER_BINARY)[op];
  const test = (real ? REAL_TESTS : INTEGER_TESTS)[op];
  if (arithmetic) return binary(arithmetic, a, b);
  if (test) return compare(`${real ? "fcmp" : "icmp"} ${test}`, a, b);
  if (CASTS[op]) return cast(CASTS[op], a, type);
  if (INTRINSICS[op]) return intrinsic(INTRINSICS[op], ...args);
  switch (op) {
    case "select":
      return choose(a, b, c);
    case "not":
      return binary("xor", a, like(a, type === "bool" ? 1 : -1));
    case "neg":
      return real ? llvm("fneg #0", a, a) : binary("sub", like(a, 0), a);
    case "abs":
      return real ? intrinsic("fabs", a) : intrinsic("abs", a, bool(false));
    case "clz":
      return intrinsic("ctlz", a, bool(false));
    case "rem_s":
      // The least integer over −1 would trap.
      return binary("srem", a, operation("abs", type, [b]));
    case "pmin":
      return choose(compare("fcmp olt", b, a), b, a);
    case "pmax":
      return choose(compare("fcmp olt", a, b), b, a);
    case "min":
      return minimum(a, b);
    case "max":
      return operation("neg", type, [minimum(operation("neg", type, [a]), operation("neg", type, [b]))]);
    case "convert":
      return cast(type === "f64" ? "fpext" : "fptrunc", a, type);
    case "reinterpret":
      return bitcast(a, type);
    case "narrow_s":
    case "narrow_u": {
      const low = op === "narrow_s" ? -(2 ** (bitsOf(type) - 1)) : 0;
      const held = intrinsic("smin", intrinsic("smax", a, like(a, low)), like(a, low + 2 ** bitsOf(type) - 1));
      return cast("trunc", held, type);
    }
    case "round_small": {
      const magic = like(a, 3 * SMALL_REAL[a.type as RealType]);
      return binary("sub", bitcast(binary("fadd", a, magic), type), bitcast(magic, type));
    }
    case "trunc_sat":
      return saturated(a, type);
    default:
      return bug(`${op} has no portable spelling in LLVM`);
  }
}

/** The two orders differ only for NaN and for zeros, and joining their bits then gives NaN or −0. */
function minimum(a: Expr, b: Expr): Expr {
  const bits = (first: Expr, second: Expr): Expr =>
    bitcast(operation("pmin", a.type, [first, second]), bitsType(bitsOf(a.type)));
  return bitcast(binary("or", bits(a, b), bits(b, a)), a.type);
}

/** LLVM would take a vector's saturating conversion apart lane by lane. */
function saturated(real: Expr, type: Type): Expr {
  const shape = { type, lanes: real.lanes };
  if (real.lanes === 1 || type === "b64")
    return llvm(`@llvm.fptosi.sat.${suffixOf(shape)}.${suffixOf(real)}`, shape, real);
  const whole = cast("fptosi", operation("pmax", real.type, [like(real, -(2 ** 31)), real]), type);
  const held = choose(compare("fcmp olt", real, like(real, 2 ** 31)), whole, like(shape, 2 ** 31 - 1));
  return choose(compare("fcmp ord", real, real), held, like(shape, 0));
}
