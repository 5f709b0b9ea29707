import { add, int, mul, neg, sub } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Notes } from "../ir/node.ts";
import { folder } from "../ir/traverse.ts";

/** An integer as `constant + Σ coefficient × atom`. The terms are in order of their atoms' ids, and none is zero. */
export interface Linear {
  readonly terms: readonly Term[];
  readonly constant: number;
}

export type Term = readonly [atom: Expr, coefficient: number];

export const ZERO: Linear = { terms: [], constant: 0 };

/** Past this, sums and products of coefficients could be inexact. */
const LARGEST_COEFFICIENT = 2 ** 50;

function atom(node: Expr): Linear {
  return { terms: [[node, 1]], constant: 0 };
}

/** `a + factor × b` */
export function addScaled(a: Linear, b: Linear, factor: number): Linear {
  const constant = a.constant + factor * b.constant;
  if (b.terms.length === 0) return { terms: a.terms, constant };
  const terms: Term[] = [];
  for (let i = 0, j = 0; i < a.terms.length || j < b.terms.length; ) {
    if (j === b.terms.length || (i < a.terms.length && a.terms[i][0].id < b.terms[j][0].id)) {
      terms.push(a.terms[i++]);
      continue;
    }
    const { 0: node, 1: coefficient } = b.terms[j++];
    const total = factor * coefficient + (a.terms[i]?.[0] === node ? a.terms[i++][1] : 0);
    if (total !== 0) terms.push([node, total]);
  }
  return { terms, constant };
}

export function isExact({ terms, constant }: Linear): boolean {
  return Math.abs(constant) < LARGEST_COEFFICIENT && terms.every((term) => Math.abs(term[1]) < LARGEST_COEFFICIENT);
}

export function isLinearOperation({ op, type, args }: Expr): boolean {
  if (type !== "int") return false;
  return op === "add" || op === "sub" || op === "neg" || (op === "mul" && args.some((arg) => arg.op === "const"));
}

function combine(node: Expr, [a, b]: Linear[]): Linear {
  if (node.op === "neg") return addScaled(ZERO, a, -1);
  if (node.op !== "mul") return addScaled(a, b, node.op === "add" ? 1 : -1);
  if (b.terms.length === 0) return addScaled(ZERO, a, b.constant);
  return a.terms.length === 0 ? addScaled(ZERO, b, a.constant) : atom(node);
}

export const linearOf: (node: Expr) => Linear = folder<Linear>(
  (node, operands) => {
    const linear = combine(node, operands);
    return isExact(linear) ? linear : atom(node);
  },
  (node) => {
    if (node.op === "const" && Math.abs(node.value) < LARGEST_COEFFICIENT) return { terms: [], constant: node.value };
    return isLinearOperation(node) ? undefined : atom(node);
  },
  {
    has: (node: Expr & Notes) => node.linear !== undefined,
    get: (node: Expr & Notes) => node.linear as Linear | undefined,
    set: (node: Expr & Notes, linear) => {
      node.linear = linear;
    },
  },
);

/** Inner loops have newer variables. */
function depthOf({ free }: Expr): number {
  return free.length === 0 ? -1 : free[free.length - 1].id;
}

/** The canonical expression: outer loops' terms first, so that they hoist as one, and the constant last. */
export function fromLinear({ terms, constant }: Linear, plus: (a: Expr, b: Expr) => Expr = add): Expr {
  let total: Expr | undefined;
  const ordered = terms.length > 1 ? terms.toSorted((a, b) => depthOf(a[0]) - depthOf(b[0])) : terms;
  for (let index = 0; index < ordered.length; index++) {
    const { 0: node, 1: coefficient } = ordered[index];
    const size = Math.abs(coefficient) === 1 ? node : mul(node, Math.abs(coefficient));
    if (total) total = coefficient > 0 ? plus(total, size) : sub(total, size);
    else total = coefficient > 0 ? size : neg(size);
  }
  if (!total) return int(constant);
  return constant === 0 ? total : plus(total, int(constant));
}

/** The same, but with `b - a` for `-a + b`, as the rules would have it. */
export function canonicalSum(linear: Linear): Expr {
  return fromLinear(linear, (a, b) => (a.op === "neg" ? sub(b, a.args[0]) : add(a, b)));
}

/** Splits off the terms that `wanted` picks. The constant stays with the rest. */
export function partition(linear: Linear, wanted: (term: Term) => boolean): [picked: Linear, rest: Linear] {
  return [
    { terms: linear.terms.filter(wanted), constant: 0 },
    { terms: linear.terms.filter((term) => !wanted(term)), constant: linear.constant },
  ];
}

/** Writes `linear` as `divisor × quotient + remainder`, moving into the quotient all that divides exactly. */
export function divideLinear(linear: Linear, divisor: number): { quotient: Linear; remainder: Linear } {
  const [whole, rest] = partition(linear, ([, coefficient]) => coefficient % divisor === 0);
  const constant = Math.floor(linear.constant / divisor);
  return {
    quotient: { terms: whole.terms.map(([node, coefficient]) => [node, coefficient / divisor]), constant },
    remainder: { terms: rest.terms, constant: linear.constant - constant * divisor },
  };
}

export function coefficientOf(linear: Linear, node: Expr): number {
  return linear.terms.find((term) => term[0] === node)?.[1] ?? 0;
}
