/**
 * The file format of schedules. Every later release must open it: add only optional fields, and for anything else
 * raise `VERSION` and go on reading the older ones.
 */
import * as v from "valibot";
import { CalotypeError } from "../base/errors.ts";
import type { Graph } from "../ir/graph.ts";
import { stagesOf } from "../ir/stages.ts";
import { type Schedule, stageScheduleOf } from "../schedule/schedule.ts";

const FORMAT = "calotype-schedule";
const VERSION = 1;

const name = v.string();
const listOf = <Item extends v.GenericSchema>(item: Item) => v.pipe(v.array(item), v.readonly());
const whole = (least: number, most: number) => v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const has = (value: unknown, key: string): boolean => typeof value === "object" && value !== null && key in value;

const level = v.union([v.literal("root"), v.strictObject({ stage: name, loop: name })]);
const split = v.strictObject({
  split: name,
  outer: name,
  inner: name,
  factor: whole(1, 2 ** 30),
  least: v.optional(whole(1, 2 ** 30)),
  within: v.optional(name),
  piecesPerThread: v.optional(whole(1, 1024)),
});
const fuse = v.strictObject({ fuse: v.pipe(v.strictTuple([name, name]), v.readonly()), into: name });
const loop = v.variant("kind", [
  v.strictObject({ name, kind: v.picklist(["serial", "parallel", "unrolled", "block", "thread"]) }),
  v.strictObject({ name, kind: v.literal("vector"), lanes: whole(2, 1024), jammed: v.optional(v.boolean()) }),
]);
const stage = v.strictObject({
  name,
  computeAt: level,
  storeAt: level,
  steps: listOf(v.lazy((step) => (has(step, "fuse") ? fuse : split))),
  loops: listOf(loop),
  storage: listOf(name),
  fold: v.optional(name),
  inlineInto: v.optional(listOf(name)),
});
const wrapper = v.strictObject({
  name,
  of: v.union([v.strictObject({ stage: name }), v.strictObject({ input: name })]),
  consumers: listOf(name),
});
const header = { format: v.literal(FORMAT), version: whole(1, Infinity) };
const file = v.strictObject({
  ...header,
  target: name,
  wrappers: listOf(wrapper),
  merged: v.optional(listOf(listOf(name))),
  companions: v.optional(listOf(v.strictObject({ name, host: name, rows: whole(1, 1024) }))),
  stages: listOf(stage),
  /** The stages with no entry, so that a pipeline whose stages have changed is noticed. */
  others: listOf(name),
});

export type SavedSchedule = v.InferOutput<typeof file>;

/** Checks the form of parsed JSON. `what` names it in errors. */
export function readSchedule(json: unknown, what: string): SavedSchedule {
  const parse = <Schema extends v.GenericSchema>(schema: Schema): v.InferOutput<Schema> => {
    const result = v.safeParse(schema, json, { abortEarly: true });
    if (result.success) return result.output;
    const [issue] = result.issues;
    throw new CalotypeError({
      code: "bad-schedule",
      message: `${what} is not a schedule, at ${v.getDotPath(issue) ?? "its top"}: ${issue.message}.`,
      remedy: "Use the JSON that `calotype tune` saves. In code, parse it first.",
    });
  };
  const { version } = parse(v.object(header));
  if (version <= VERSION) return parse(file);
  throw new CalotypeError({
    code: "newer-schedule",
    message: `${what} is of version ${version}, and this calotype reads versions up to ${VERSION}.`,
    remedy: "Upgrade calotype, or tune again with this one.",
  });
}

export function saveSchedule({ stages, ...rest }: Schedule, graph: Graph, target: string): SavedSchedule {
  return {
    format: FORMAT,
    version: VERSION,
    target,
    ...rest,
    stages: Object.entries(stages).map(([name, entry]) => ({ name, ...entry })),
    others: stagesOf(graph).flatMap(({ name }) => (stageScheduleOf({ stages, ...rest }, name) ? [] : name)),
  };
}
