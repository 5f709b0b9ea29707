import { times } from "../base/collections.ts";
import type { Refusal } from "../base/errors.ts";
import * as ir from "../ir/build.ts";
import { applyEdgeRule, EDGE_RULES, type EdgeRule, isInside } from "../ir/edges.ts";
import type { Expr } from "../ir/expr.ts";
import { coordinateOf } from "../trace/coordinates.ts";
import { give, intrinsic } from "../trace/functions.ts";
import { choose, isNumeric } from "../trace/merge.ts";
import { made } from "../trace/objects.ts";
import { isConditional, refusalHere, refuse } from "../trace/session.ts";
import { type Numeric, recordNumber, recordTruth, UNIFORM, VARYING } from "../trace/values.ts";
import { badArgument, requireCoordinateCount } from "./checks.ts";

/** Samples that can be read inside `size`. */
export interface Plane {
  readonly name: string;
  readonly size: readonly Expr[];
  readonly channels: number;
  load(at: readonly Expr[], channel: Expr): Expr;
}

export const sizeOf = (extent: Expr): Numeric => recordNumber(extent, UNIFORM);
export const sampleOf = (read: Expr): Numeric => recordNumber(read, { uniform: false, wide: read.type === "f64" });

/** Adds run-time sizes as properties that untransformed code cannot read. */
export function withSizes<Holder extends object>(holder: Holder, sizes: Record<string, unknown>): Holder {
  for (const [key, size] of Object.entries(sizes)) {
    Object.defineProperty(holder, key, { enumerable: true, get: () => give(undefined, size) });
  }
  return holder;
}

export function imageOf(plane: Plane, rule: EdgeRule | Numeric = "clamp"): unknown {
  const { name, size, channels } = plane;
  let fault: Refusal | undefined;

  const channelOf = (given: unknown): Expr => {
    const channel = coordinateOf(given, "A channel");
    const message = `A channel lies outside the image \`${name}\`, which has ${channels}.`;
    const remedy = `Read channels 0 to ${channels - 1}, or declare more in \`image(type, channels)\`.`;
    const isMissing = channel.op === "const" && (channel.value < 0 || channel.value >= channels);
    if (isMissing && !isConditional()) refuse("index-out-of-range", message, remedy);
    fault ??= refusalHere("index-out-of-range", message, remedy);
    return ir.within(channel, 0, channels - 1, fault);
  };

  const read = intrinsic(
    (...at: unknown[]) => {
      if (at.length !== 3) requireCoordinateCount(`The image \`${name}\``, at.length, 2);
      const point = at.slice(0, 2).map((each) => coordinateOf(each, "A coordinate"));
      const held = point.map((each, axis) =>
        applyEdgeRule(typeof rule === "string" ? rule : "clamp", each, size[axis]),
      );
      const sample = (channel: Expr): unknown => {
        const value = sampleOf(plane.load(held, channel));
        if (typeof rule === "string") return value;
        return choose(
          recordTruth(ir.and(isInside(point[0], size[0]), isInside(point[1], size[1])), VARYING),
          value,
          rule,
        );
      };
      if (at[2] !== undefined) return sample(channelOf(at[2]));
      return channels === 1 ? sample(ir.int(0)) : made(times(channels, (channel) => sample(ir.int(channel))));
    },
    channels === 1 ? 2 : 3,
  );

  const edge = intrinsic((other: unknown) => {
    if (EDGE_RULES.includes(other as EdgeRule) || isNumeric(other)) return imageOf(plane, other as EdgeRule | Numeric);
    return badArgument("An edge rule", other, '"clamp", "repeat", "mirror", "symmetric" or a number');
  });
  return withSizes(Object.assign(read, { edge }), { width: sizeOf(size[0]), height: sizeOf(size[1]) });
}
