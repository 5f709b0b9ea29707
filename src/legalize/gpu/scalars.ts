import { times } from "../../base/collections.ts";
import { ELEMENTS, isRealElement } from "../../base/elements.ts";
import { bug } from "../../base/errors.ts";
import type { KernelOp } from "../../base/gpu-kernel.ts";
import { type TextureFormat, WORD_BYTES } from "../../base/gpu-signature.ts";
import { constant, instruction, load, loop, pick, variable } from "../../ir/build.ts";
import type { Expr, Instruction, Load, Loop, Parameter, Variable } from "../../ir/expr.ts";
import { folder } from "../../ir/traverse.ts";
import { isReal } from "../../ir/types.ts";
import { bitsOf, type MachineOp } from "../machine.ts";
import { encodingOf, onEncodings } from "./doubles.ts";
import { cast, op, word } from "./operations.ts";
import { onPairs, type Pair, pairOf } from "./pairs.ts";
import {
  type Hiding,
  isNotANumber,
  keptInOrder,
  maximum,
  minimum,
  realOfPair,
  realOfWords,
  saturate,
  wordsOfReal,
} from "./reals.ts";
import { quotient, squareRoot } from "./rounding.ts";

/** What lies outside a kernel, in the device's own types. */
export interface Outside {
  /** Without it, an f64 is held as the two words of its encoding. */
  readonly hasF64: boolean;
  readonly hiding: Hiding;
  /** A parameter's one word, its two, or its f32. */
  wordsOf(parameter: Parameter): readonly Expr[];
  /** A b32 that is 0, though no shader compiler can tell. */
  zero(): Expr;
  /** Where the word at this index from an address lies in what is bound for it. */
  boundIndex(address: Expr, index: Expr): Expr;
  texelOf(address: Expr): TextureFormat["texel"];
}

/** A value as the device holds it: one node, or two for a 64-bit integer. */
export type Parts = readonly Expr[];

/**
 * Makes a function that takes machine operations on scalars to those of a kernel. Narrow integers live in words, and
 * wide ones in pairs. Besides `KernelOp`s it leaves loops, loads of b32, and `component`s of a `texel`.
 */
export function deviceScalars(outside: Outside): (node: Expr) => Parts {
  const partsOf: (node: Expr) => Parts = folder<Parts>((node, operands) => {
    switch (node.op) {
      case "const":
        if (node.type === "f64" && !outside.hasF64) return encodingOf(node.value);
        return node.type === "b64"
          ? pairOf(node.value)
          : [bitsOf(node.type) && !isReal(node.type) ? word(node.value) : node];
      case "var":
        return node.type === "b64" ? times(2, () => variable(node.name, "b32")) : [node];
      case "param": {
        const words = outside.wordsOf(node);
        return node.type === "bool"
          ? [op("lt_s", 0, words[0])]
          : node.type === "f64" && outside.hasF64
            ? [realOfWords(words)]
            : words;
      }
      case "load":
        return node.args.length === 4
          ? [fetched(node, operands.flat(), outside)]
          : loaded(node, operands.flat(), outside);
      case "loop":
        return [loopInWords(node, operands, partsOf)];
      case "pick": {
        const counts = (node.args[0] as Loop).state.map(({ type }) => (type === "b64" ? 2 : 1));
        const first = counts.slice(0, node.component).reduce((total: number, count) => total + count, 0);
        return times(counts[node.component], (part) => pick(operands[0][0], first + part));
      }
      case "instruction":
        return computed(node, operands, outside);
      default:
        return bug(`${node.op} reached a kernel`);
    }
  });
  return partsOf;
}

function loopInWords(
  { state }: Loop,
  [[test], ...values]: readonly Parts[],
  partsOf: (state: Variable) => Parts,
): Expr {
  const [initial, next] = [values.slice(0, state.length).flat(), values.slice(state.length).flat()];
  return loop(state.flatMap(partsOf) as Variable[], initial, test, next)[0].args[0];
}

/** The indices of the words that hold an element. */
export function wordIndices(address: Expr, index: Expr, bytes: number, outside: Outside): Expr[] {
  const first = outside.boundIndex(address, bytes > WORD_BYTES ? op("shl", index, 1) : index);
  return bytes > WORD_BYTES ? [first, op("add", first, 1)] : [first];
}

export function wordsOfParts(parts: Parts): Parts {
  return isReal(parts[0].type) ? wordsOfReal(parts[0]) : parts;
}

/** A narrow element comes already extended to a word. */
function loaded({ element }: Load, [address, index, part]: Parts, outside: Outside): Parts {
  const { bytes, min } = ELEMENTS[element];
  const words = wordIndices(address, index, bytes, outside).map((at) => load([address, at], "i32", "b32"));
  if (isRealElement(element)) return [realOfWords(words)];
  if (bytes >= WORD_BYTES || (!part && min === 0)) return words;
  return [op(min < 0 ? "extract_s" : "extract_u", words[0], op("shl", part ?? 0, 2 + bytes), 8 * bytes)];
}

function fetched(node: Load, [address, x, y, channel]: Parts, outside: Outside): Expr {
  const kind = outside.texelOf(address);
  const texel = instruction("texel", "tuple", [address, x, y]);
  const type = kind === "unorm8" || kind === "float" ? "f32" : "b32";
  const value = times(4, (index) => instruction("component", type, [texel], [index])).reduceRight((rest, each, index) =>
    op("select", op("eq", channel, index), each, rest),
  );
  return kind === "unorm8" && !isReal(node.type)
    ? cast("to_s", "b32", op("nearest", op("mul", value, constant("f32", 255))))
    : value;
}

function computed(node: Instruction, operands: readonly Parts[], outside: Outside): Parts {
  const [name, { type }] = [node.name as MachineOp, node];
  const [a, b] = operands.map(([first]) => first);
  if (!outside.hasF64 && name !== "select" && [node, ...node.args].some((each) => each.type === "f64"))
    return onEncodings(name, operands);
  const isWide = operands[operands.length - 1].length === 2;
  switch (name) {
    case "extend_s":
    case "extend_u":
      return type === "b64" ? [a, name === "extend_s" ? op("shr_s", a, 31) : word(0)] : [a];
    case "truncate":
      return [a];
    case "select":
      return operands[1].map((yes, part) => op("select", a, yes, operands[2][part]));
    case "reinterpret":
      return isReal(type) ? [realOfWords(operands[0])] : wordsOfReal(a);
    case "convert_s":
    case "convert_u":
      return [isWide ? realOfPair(operands[0] as Pair, type, name === "convert_s" ? "s" : "u") : cast(name, type, a)];
    case "convert":
      return [cast(name, type, a)];
    case "trunc_sat":
      return saturate(a, bitsOf(type) / 32);
    case "round_word":
      return [cast("to_s", "b32", isWhole(a) ? a : op("nearest", a))];
  }
  if (isWide) return onPairs(name, operands as Pair[]);
  return [
    isReal(a.type)
      ? onReals(name, a, b, outside)
      : op(name === "div_s" ? "div_u" : (name as KernelOp), ...operands.flat()),
  ];
}

const isWhole = (real: Expr): boolean =>
  real.op === "instruction" && ["floor", "ceil", "trunc", "nearest"].includes(real.name);

function onReals(name: MachineOp, a: Expr, b: Expr | undefined, outside: Outside): Expr {
  if (!b) return name === "sqrt" && a.type === "f32" ? squareRoot(a) : op(name as KernelOp, a);
  switch (name) {
    case "div":
      return a.type === "f32" ? quotient(a, b) : op(name, a, b);
    case "add":
    case "sub":
    case "mul":
      return keptInOrder(name, [a, b], outside.hiding, outside.zero);
    case "eq":
      return a === b ? op("not", isNotANumber(a)) : op(name, a, b);
    case "min":
      return minimum(a, b);
    case "max":
      return maximum(a, b);
    case "pmin":
      return op("select", op("lt", b, a), b, a);
    case "pmax":
      return op("select", op("lt", a, b), b, a);
    default:
      return op(name as KernelOp, a, b);
  }
}
