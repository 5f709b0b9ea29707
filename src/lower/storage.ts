import { type Box, extentOf } from "../analyze/regions.ts";
import { nextPowerOfTwo } from "../base/arithmetic.ts";
import { type Element, isRealElement } from "../base/elements.ts";
import {
  add,
  apply,
  bitAnd,
  clamp,
  constant,
  div,
  int,
  load,
  mul,
  rangeOfComponent,
  sub,
  toReal,
  variable,
} from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Buffer, Stage } from "../ir/graph.ts";
import { narrowestElement } from "../ir/range.ts";
import type { Statement, Store } from "../ir/statement.ts";
import { TEXEL_STRIDES } from "../ir/texels.ts";
import { isReal } from "../ir/types.ts";
import { axisNames, isForGpu, type StageSchedule, splitAlong } from "../schedule/schedule.ts";
import { fromLinear, linearOf } from "../simplify/linear.ts";
import { largestDifference } from "../simplify/prove.ts";
import { simplify } from "../simplify/simplify.ts";

/** Where a stage or buffer lies in flat memory. Components share one layout, and each has its own allocation. */
export interface Storage {
  readonly components: readonly { readonly address: Variable; readonly element: Element }[];
  readonly axes: readonly { readonly origin: Expr; readonly stride: Expr; readonly ring?: Expr }[];
}

/** An extent that is always this small gets its bound as a constant, so that strides fold into addresses. */
const SMALL_EXTENT = 1024;
const SHORT_RING = 8;

/** Rows are a multiple of this long, so that vectors lie within cache lines in each row as they do in the first. */
const ROW_ALIGNMENT = 64;

export function storageOfBuffer({ element, strides }: Buffer, address: Variable): Storage {
  return { components: [{ address, element }], axes: strides.map((stride) => ({ origin: int(0), stride })) };
}

/** A power of two that holds the live part of an axis, if its extent is known when the call starts. */
export function ringFor(live: Box[number]): Expr | undefined {
  const bound = largestDifference(live.max, live.min) + 1;
  const last = simplify(sub(live.max, live.min));
  // A ring that is far longer than a call needs would cycle through the cache.
  if (bound <= (last.free.length > 0 ? SMALL_EXTENT : SHORT_RING)) return int(nextPowerOfTwo(bound));
  if (last.free.length > 0 || bound >= 2 ** 31) return undefined;
  return apply("shl", [int(1), sub(32, apply("clz", [clamp(last, 0, bound - 1)]))]);
}

export interface Allocation extends Storage {
  readonly count: Expr;
}

export function allocationFor(stage: Stage, entry: StageSchedule, box: Box, ring?: Expr): Allocation {
  const { storage, fold } = entry;
  const names = axisNames(stage);
  const axes: Storage["axes"][number][] = [];
  let stride: Expr = int(1);
  let count: Expr = constant("f64", 1);
  for (const name of storage) {
    const axis = names.indexOf(name);
    const bound = largestDifference(box[axis].max, box[axis].min) + 1;
    const folded = name === fold && ring !== undefined && ring.range.min < bound;
    axes[axis] = folded ? { origin: int(0), stride, ring } : { origin: box[axis].min, stride };
    const exact = folded ? ring : bound <= SMALL_EXTENT ? int(bound) : extentOf(box[axis]);
    const isRow = !folded && stride.op === "const" && stride.value <= 4 && bound > 2 * ROW_ALIGNMENT;
    const split = splitAlong(entry, name);
    const unit = split?.pads ? split.factor : isRow && !isForGpu(entry) ? ROW_ALIGNMENT : 1;
    const extent = unit > 1 ? mul(div(add(exact, unit - 1), unit), unit) : exact;
    stride = simplify(mul(stride, extent));
    count = mul(count, toReal("f64", extent));
  }
  if (entry.inTexture) {
    const [x, y, channel] = [...storage.slice(-2), ...storage.slice(0, -2)].map((name) => names.indexOf(name));
    for (const [place, axis] of [x, y, channel].slice(0, storage.length).entries())
      axes[axis] = { origin: box[axis].min, stride: TEXEL_STRIDES[place] };
    count = add(mul(extentOf(box[x]), TEXEL_STRIDES[0]), mul(extentOf(box[y]), TEXEL_STRIDES[1]));
  }
  const components = stage.values.map(({ type }, component) => {
    const range = rangeOfComponent(stage, component);
    const name = stage.values.length > 1 ? `${stage.name}.${component}` : stage.name;
    return { address: variable(name, "address", range), element: isReal(type) ? type : narrowestElement(range) };
  });
  return { components, axes, count: simplify(count) };
}

export function allocate({ components, count }: Allocation, inner: Statement): Statement {
  return components.reduceRight((body, component) => ({ kind: "allocate", ...component, count, body }), inner);
}

function indexOf({ axes }: Storage, at: readonly Expr[]): Expr {
  const terms = axes.map(({ origin, stride, ring }, axis) =>
    mul(ring ? bitAnd(at[axis], sub(ring, 1)) : sub(at[axis], origin), stride),
  );
  return fromLinear(linearOf(simplify(terms.reduce(add, int(0)))));
}

export function loadFrom(storage: Storage, component: number, at: readonly Expr[]): Expr {
  const { address, element } = storage.components[component];
  return load([address, indexOf(storage, at)], element, isRealElement(element) ? element : "int");
}

export function storeTo(storage: Storage, component: number, at: readonly Expr[], value: Expr): Store {
  return { kind: "store", ...storage.components[component], index: indexOf(storage, at), value };
}
