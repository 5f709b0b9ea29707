/** Transfer curves and primaries. They take plain numbers as well as per-pixel values. */

import { webCodecsColorSpace } from "../formats/color.ts";
import { intrinsic } from "../trace/functions.ts";
import { applyNumericBuiltIn } from "../trace/math.ts";
import { choose } from "../trace/merge.ts";
import { made } from "../trace/objects.ts";
import { less } from "../trace/operators.ts";
import { session } from "../trace/session.ts";
import type { Numeric, Truth } from "../trace/values.ts";
import { badArgument } from "./checks.ts";
import { held, minus, over, plus, raised, times, weightedSum } from "./formulas.ts";

type Curve = (value: unknown) => Numeric;

interface Transfer {
  readonly toLinear: Curve;
  readonly fromLinear: Curve;
}

const math = (callee: unknown, ...args: unknown[]): Numeric => applyNumericBuiltIn(callee, args) as Numeric;

/** `low` below the knee and `high` from it on. `high` never sees less, so it gives no NaN. */
const piecewise =
  (knee: number, low: Curve, high: Curve): Curve =>
  (value) =>
    choose(less(session.site, value, knee) as Truth, low(value), high(math(Math.max, value, knee))) as Numeric;

/** A straight toe of `slope` up to the light `knee`, and then `gain * light ** power - (gain - 1)`. */
function gamma(slope: number, knee: number, gain: number, power: number): Transfer {
  return {
    toLinear: piecewise(
      slope * knee,
      (signal) => over(signal, slope),
      (signal) => raised(over(plus(signal, gain - 1), gain), 1 / power),
    ),
    fromLinear: piecewise(
      knee,
      (light) => times(light, slope),
      (light) => minus(times(raised(light, power), gain), gain - 1),
    ),
  };
}

const [M1, M2, C1, C2, C3] = [2610 / 16384, 2523 / 32, 107 / 128, 2413 / 128, 2392 / 128];

/** SMPTE ST 2084. A light of 1 is 10,000 cd/m². */
const PQ: Transfer = {
  toLinear(signal) {
    const root = raised(held(signal, 0, 1), 1 / M2);
    return raised(over(math(Math.max, minus(root, C1), 0), minus(C2, times(root, C3))), 1 / M1);
  },
  fromLinear(light) {
    const power = raised(held(light, 0, 1), M1);
    return raised(over(plus(times(power, C2), C1), plus(times(power, C3), 1)), M2);
  },
};

const HLG_A = 0.17883277;
const [HLG_B, HLG_C] = [1 - 4 * HLG_A, 0.5 - HLG_A * Math.log(4 * HLG_A)];

/** Hybrid log-gamma, to and from scene light. */
const HLG: Transfer = {
  toLinear: piecewise(
    0.5,
    (signal) => over(raised(math(Math.max, signal, 0), 2), 3),
    (signal) => over(plus(math(Math.exp, over(minus(signal, HLG_C), HLG_A)), HLG_B), 12),
  ),
  fromLinear: piecewise(
    1 / 12,
    (light) => math(Math.sqrt, times(math(Math.max, light, 0), 3)),
    (light) => plus(times(math(Math.log, minus(times(light, 12), HLG_B)), HLG_A), HLG_C),
  ),
};

/** With the unrounded constants of H.273, which make the two pieces meet. */
const BT709 = gamma(4.5, 0.018053968510807, 1.09929682680944, 0.45);

const TRANSFERS: Readonly<Record<string, Transfer>> = {
  "iec61966-2-1": gamma(12.92, 0.0031308, 1.055, 1 / 2.4),
  bt709: BT709,
  smpte170m: BT709,
  pq: PQ,
  hlg: HLG,
  linear: { toLinear: (signal) => signal as Numeric, fromLinear: (light) => light as Numeric },
};

/** The chromaticities x and y of red, green and blue. White is D65 for all. */
const PRIMARIES: Readonly<Record<string, readonly number[]>> = {
  bt709: [0.64, 0.33, 0.3, 0.6, 0.15, 0.06],
  bt470bg: [0.64, 0.33, 0.29, 0.6, 0.15, 0.06],
  smpte170m: [0.63, 0.34, 0.31, 0.595, 0.155, 0.07],
  bt2020: [0.708, 0.292, 0.17, 0.797, 0.131, 0.046],
  smpte432: [0.68, 0.32, 0.265, 0.69, 0.15, 0.06],
};

/** A frame that states no curve or primaries has BT.709's. */
function named<Entry>(table: Readonly<Record<string, Entry>>, field: "transfer" | "primaries", name: unknown): Entry {
  const key = webCodecsColorSpace({ [field]: name ?? "bt709" })[field];
  if (typeof key === "string" && Object.hasOwn(table, key)) return table[key];
  return badArgument(`The name of the ${field}`, name, `srgb or one of ${Object.keys(table).join(", ")}`);
}

interface ApplyCurve {
  (value: number, transfer: string | undefined): number;
  (values: readonly number[], transfer: string | undefined): number[];
}

const curve = (direction: keyof Transfer): ApplyCurve =>
  intrinsic((value: unknown, transfer: unknown) => {
    const apply = named(TRANSFERS, "transfer", transfer)[direction];
    return Array.isArray(value) ? made(value.map((each) => apply(each))) : apply(value);
  }, 2) as ApplyCurve;

/** From a signal of 0 to 1, to light. */
export const toLinear = curve("toLinear");

/** From light, to a signal of 0 to 1. */
export const fromLinear = curve("fromLinear");

type Vector = readonly number[];

const dot = (a: Vector, b: Vector): number => a.reduce((sum, each, index) => sum + each * b[index], 0);
const cross = (a: Vector, b: Vector): Vector => [1, 2, 0].map((i) => a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);

/** How much of each of three vectors makes `wanted`, by Cramer's rule. */
function solve(basis: readonly Vector[], wanted: Vector): Vector {
  const normals = [1, 2, 0].map((i) => cross(basis[i], basis[(i + 1) % 3]));
  return normals.map((normal, index) => dot(normal, wanted) / dot(normal, basis[index]));
}

const xyzOf = (x: number, y: number): Vector => [x / y, 1, (1 - x - y) / y];

/** The XYZ of full red, green and blue, which add up to white. */
function basisOf(name: unknown): Vector[] {
  const points = named(PRIMARIES, "primaries", name);
  const colors = [0, 2, 4].map((at) => xyzOf(points[at], points[at + 1]));
  return solve(colors, xyzOf(0.3127, 0.329)).map((share, index) => colors[index].map((each) => each * share));
}

/** The same colour of linear light in other primaries. One outside their gamut falls outside 0 to 1. */
export const convertPrimaries = intrinsic(
  (rgb: readonly number[], from: string | undefined, to: string | undefined): number[] => {
    if (!Array.isArray(rgb) || rgb.length !== 3) badArgument("The colour given to convertPrimaries", rgb, "[r, g, b]");
    const [source, target] = [basisOf(from), basisOf(to)];
    const columns = source.map((color) => solve(target, color));
    // Primaries that two sets share give exact zeros and ones.
    const tidy = (weight: number): number =>
      Math.abs(weight - Math.round(weight)) < 1e-12 ? Math.round(weight) : weight;
    return made(
      [0, 1, 2].map(
        (row) =>
          weightedSum(
            columns.map((column) => tidy(column[row])),
            rgb,
          ) as number,
      ),
    );
  },
);
