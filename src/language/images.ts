import { times } from "../base/collections.ts";
import type { Refusal } from "../base/errors.ts";
import * as ir from "../ir/build.ts";
import { applyEdgeRule, EDGE_RULES, type EdgeRule, isInside } from "../ir/edges.ts";
import type { Expr } from "../ir/expr.ts";
import { coordinateOf } from "../trace/coordinates.ts";
import { give, intrinsic } from "../trace/functions.ts";
import { choose, isNumeric, pickNumber } from "../trace/merge.ts";
import { made } from "../trace/objects.ts";
import { isConditional, refusalHere, refuse } from "../trace/session.ts";
import { type Numeric, recordNumber, recordTruth, Traced, UNIFORM, VARYING } from "../trace/values.ts";
import { badArgument, requireCoordinateCount } from "./checks.ts";

/** Samples that can be read inside `size`. */
export interface Plane {
  readonly name: string;
  readonly size: readonly Expr[];
  readonly channels: number;
  /** That of an `image` input. */
  readonly type?: unknown;
  load(at: readonly Expr[], channel: Expr): Numeric;
  /** Each channel of the default border, where that is not 0. */
  black?(): readonly number[];
  /** Set where a pixel is a function of other samples, which a sampler filters first. */
  readonly coded?: {
    readonly codes: Plane;
    decode(codes: readonly Numeric[]): Numeric[];
    encode(pixel: readonly Numeric[]): Numeric[];
  };
}

/** A rule for coordinates outside an image, or each channel of what is found there. */
export type Edge = EdgeRule | readonly Numeric[];

export interface View {
  readonly plane: Plane;
  readonly edge: Edge;
}

const views = new WeakMap<object, View>();

/** What an image reads, or nothing if `image` is some other function. */
export const viewOf = (image: unknown): View | undefined => views.get(image as object);

export const sizeOf = (extent: Expr): Numeric => recordNumber(extent, UNIFORM);
export const sampleOf = (read: Expr): Numeric => recordNumber(read, { uniform: false, wide: read.type === "f64" });

/** Adds run-time sizes as properties that untransformed code cannot read. */
export function withSizes<Holder extends object>(holder: Holder, sizes: Record<string, unknown>): Holder {
  for (const [key, size] of Object.entries(sizes)) {
    Object.defineProperty(holder, key, { enumerable: true, get: () => give(undefined, size) });
  }
  return holder;
}

/** The value numbered `channel`, which lies among them. */
export function channelAmong(values: readonly Numeric[], channel: Expr): Numeric {
  if (channel.op === "const") return values[channel.value];
  if (channel.op !== "within" && values.every((value) => value === values[0])) return values[0];
  return pickNumber(new Traced(channel, VARYING), values, (cases) => ir.mux(channel, cases));
}

export function edgeOf({ channels, black }: Plane, rule: unknown): Edge {
  if (EDGE_RULES.includes(rule as EdgeRule)) return rule as EdgeRule;
  if (rule === "border") return black?.() ?? times(channels, () => 0);
  if (isNumeric(rule)) return times(channels, () => rule);
  if (Array.isArray(rule) && rule.length === channels && rule.every(isNumeric)) return [...rule];
  const expected = `"clamp", "repeat", "mirror", "symmetric", "border", a number, or a list of ${channels}`;
  return badArgument("An edge rule", rule, expected);
}

/** Makes a function that checks a channel of `plane`. */
export function channelChecker({ name, channels }: Plane): (given: unknown) => Expr {
  let fault: Refusal | undefined;
  return (given) => {
    const channel = coordinateOf(given, "A channel");
    const message = `A channel lies outside the image \`${name}\`, which has ${channels}.`;
    const remedy = `Read channels 0 to ${channels - 1}, or declare more in \`image(type, channels)\`.`;
    const isMissing = channel.op === "const" && (channel.value < 0 || channel.value >= channels);
    if (isMissing && !isConditional()) refuse("index-out-of-range", message, remedy);
    fault ??= refusalHere("index-out-of-range", message, remedy);
    return ir.within(channel, 0, channels - 1, fault);
  };
}

/** `withEdge` makes what `.edge(rule)` gives, where that is more than an image. */
export function imageOf(
  plane: Plane,
  edge: Edge = "clamp",
  withEdge = (other: Edge): unknown => imageOf(plane, other),
): object {
  const { name, size, channels } = plane;
  const channelOf = channelChecker(plane);
  const read = intrinsic(
    (...at: unknown[]) => {
      if (at.length !== 3) requireCoordinateCount(`The image \`${name}\``, at.length, 2);
      const point = at.slice(0, 2).map((each) => coordinateOf(each, "A coordinate"));
      const held = point.map((each, axis) =>
        applyEdgeRule(typeof edge === "string" ? edge : "clamp", each, size[axis]),
      );
      const sample = (channel: Expr): unknown => {
        const value = plane.load(held, channel);
        if (typeof edge === "string") return value;
        const inside = ir.and(isInside(point[0], size[0]), isInside(point[1], size[1]));
        return choose(recordTruth(inside, VARYING), value, channelAmong(edge, channel));
      };
      if (at[2] !== undefined) return sample(channelOf(at[2]));
      return channels === 1 ? sample(ir.int(0)) : made(times(channels, (channel) => sample(ir.int(channel))));
    },
    channels === 1 ? 2 : 3,
  );
  views.set(read, { plane, edge });
  Object.defineProperties(read, {
    edge: { value: intrinsic((rule: unknown) => withEdge(edgeOf(plane, rule))) },
    channels: { value: channels },
    type: { value: plane.type },
  });
  return withSizes(read, { width: sizeOf(size[0]), height: sizeOf(size[1]) });
}
