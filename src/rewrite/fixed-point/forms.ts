import { getOrInsert } from "../../base/collections.ts";
import { divide, int, mul, toReal } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Stage } from "../../ir/graph.ts";
import { isFiniteRange, magnitude } from "../../ir/range.ts";
import { rootsOf } from "../../ir/stages.ts";
import { nodesOf } from "../../ir/traverse.ts";
import { isReal } from "../../ir/types.ts";
import { isPerPixel } from "./variation.ts";

/** A number that is known to within `doubt`. */
export interface Estimate {
  readonly value: number;
  readonly doubt: number;
}

/** `weight * gain * atom` */
export interface Term {
  readonly weight: Estimate;
  /** An integer, or a real that gets a fixed-point form of its own. */
  readonly atom: Expr;
  /** A real that stays one, and is rounded once it is scaled. */
  readonly gain?: Expr;
}

/** A real as a weighted sum. */
export interface Form {
  readonly terms: readonly Term[];
  readonly constant: Estimate;
}

/** How far a constant or a gain may lie from the double that the program wrote, as a fraction of it. */
export const ROUNDING = 2 ** -22;
/** Beyond this, 32 bits leave no room for a fraction. */
const LARGEST = 2 ** 24;

const ONE: Estimate = { value: 1, doubt: 0 };
const MINUS_ONE: Estimate = { value: -1, doubt: 0 };
const ZERO: Estimate = { value: 0, doubt: 0 };

export const isBounded = ({ range }: Expr): boolean => isFiniteRange(range) && magnitude(range) <= LARGEST;

export const formOfAtom = (atom: Expr): Form => ({ terms: [{ weight: ONE, atom }], constant: ZERO });

const sumOf = (a: Estimate, b: Estimate): Estimate => ({ value: a.value + b.value, doubt: a.doubt + b.doubt });

function productOf(a: Estimate, b: Estimate): Estimate {
  const doubt = Math.abs(a.value) * b.doubt + Math.abs(b.value) * a.doubt + a.doubt * b.doubt;
  return { value: a.value * b.value, doubt };
}

/** A constant, an entry of a constant table, or a function of constants, whose range is all but a point. */
function constantOf(node: Expr): Estimate | undefined {
  let { min, max } = node.range;
  if (node.op === "read" && typeof node.buffer.source === "object" && node.args.length === 1) {
    const [index] = node.args;
    if (index.op === "const") min = max = node.buffer.source[index.value];
  }
  const [value, radius] = [(min + max) / 2, (max - min) / 2];
  if (!isBounded(node) || !(radius <= Math.abs(value) * 2 ** -16)) return undefined;
  return { value, doubt: radius + (node.type === "int" ? 0 : Math.abs(value) * ROUNDING) };
}

type Operands = readonly (readonly [operand: Expr, weight: Estimate])[];

/** The node as a weighted sum of its operands, if it is one. Of integers, only added constants are worth moving. */
function linearOperands({ op, type, args: [a, b] }: Expr): Operands | undefined {
  if (op === "add" || op === "sub") {
    if (type === "int" && a.op !== "const" && b.op !== "const") return undefined;
    return [
      [a, ONE],
      [b, op === "add" ? ONE : MINUS_ONE],
    ];
  }
  if (type === "int") return undefined;
  if (op === "toF32" || op === "toF64" || op === "neg") return [[a, op === "neg" ? MINUS_ONE : ONE]];
  if (op !== "mul" && op !== "divide") return undefined;
  const [left, right] = [constantOf(a), constantOf(b)];
  if (op === "mul") return right ? [[a, right]] : left && [[b, left]];
  if (!right || right.value === 0) return undefined;
  const size = Math.abs(right.value);
  return [[a, { value: 1 / right.value, doubt: right.doubt / size / (size - right.doubt) }]];
}

function unconverted(real: Expr): Expr {
  return (real.op === "toF32" || real.op === "toF64") && isReal(real.args[0].type) ? real.args[0] : real;
}

/** Collects the weighted sums of one stage. */
export class FormCollector {
  readonly #stage: Stage;
  readonly #isAtom: (node: Expr) => boolean;
  /** Sums with several users, which would be computed several times if each user took them apart. */
  readonly #shared = new Set<Expr>();

  /** `isAtom` says which other reals have a fixed-point form. */
  constructor(stage: Stage, isAtom: (node: Expr) => boolean) {
    this.#stage = stage;
    this.#isAtom = isAtom;
    const used = new Set<Expr>();
    for (const node of nodesOf(rootsOf(stage)).reverse()) {
      const varying = linearOperands(node)?.filter(([operand]) => !constantOf(operand));
      if (varying?.length === 1 && this.#shared.delete(node)) this.#shared.add(varying[0][0]);
      for (const operand of node.args) (used.has(operand) ? this.#shared : used).add(operand);
    }
  }

  /** The form of `root`, which may itself be the atom. With `opens`, even a shared sum is taken apart. */
  formOf(root: Expr, opens = false): Form {
    const isOpened = (node: Expr): boolean =>
      this.#isLinear(node) && (node.type === "int" || (opens && node === root) || !this.#shared.has(node));
    const weights = new Map([[root, ONE]]);
    const sums = nodesOf([root], isOpened).reverse();
    for (const node of sums) {
      for (const [operand, factor] of linearOperands(node) as Operands) {
        const earlier = getOrInsert(weights, operand, () => ZERO);
        weights.set(operand, sumOf(earlier, productOf(weights.get(node) as Estimate, factor)));
      }
      weights.delete(node);
    }
    const terms: Term[] = [];
    let constant = ZERO;
    for (const [node, weight] of weights) {
      const known = constantOf(node);
      if (known) constant = sumOf(constant, productOf(weight, known));
      else terms.push({ weight, ...this.#factorsOf(node) });
    }
    return { terms, constant };
  }

  /** Whether the node is a sum, or a product with a gain, as opposed to an operation with a recipe of its own. */
  isSum(node: Expr): boolean {
    return this.#isLinear(node) || this.#factorsOf(node).atom !== node;
  }

  #isLinear(node: Expr): boolean {
    const operands = constantOf(node) ? undefined : linearOperands(node);
    if (!operands?.every(([operand]) => isBounded(operand))) return false;
    return isPerPixel(node, this.#stage) || operands.every(([{ type }]) => type === "int");
  }

  #factorsOf(node: Expr): Omit<Term, "weight"> {
    if (!isReal(node.type)) return { atom: node };
    let [atom, gain]: [Expr, Expr | undefined] = [node, undefined];
    while ((atom.op === "mul" || atom.op === "divide") && isPerPixel(atom, this.#stage)) {
      const place = atom.args.findLastIndex((each) => !isPerPixel(each, this.#stage));
      if (place < (atom.op === "divide" ? 1 : 0)) break;
      const own = toReal("f64", atom.args[place]);
      const factor = atom.op === "divide" ? divide(1, own) : own;
      const total: Expr = gain ? mul(gain, factor) : factor;
      if (!isBounded(total) || !isBounded(atom.args[1 - place])) break;
      [atom, gain] = [unconverted(atom.args[1 - place]), total];
    }
    const isFixed = this.#isLinear(node) || (isPerPixel(node, this.#stage) && this.#isAtom(node));
    return gain || isFixed ? { atom, gain } : { atom: int(1), gain: node };
  }
}
