import { times } from "../../src/base/collections.ts";
import { isRealElement, type PublicElement } from "../../src/base/elements.ts";
import type { OutputSignature } from "../../src/base/signature.ts";
import * as ir from "../../src/ir/build.ts";
import type { Expr, Variable } from "../../src/ir/expr.ts";
import type { Stage } from "../../src/ir/graph.ts";
import { between, contains, rangeOfElement } from "../../src/ir/range.ts";
import { substitute } from "../../src/ir/traverse.ts";
import { Random } from "./random.ts";
import { interpretedOutput, type RandomPipeline, randomArguments } from "./random-arguments.ts";
import { denseStrides, Inputs, randomElement, type Source } from "./random-inputs.ts";
import { confine, convert, merge, offset, saturate } from "./random-operators.ts";
import type { Feature, Place, Program } from "./random-program.ts";
import { Values } from "./random-values.ts";
import { coordinate, func, row } from "./stages.ts";

export interface PipelineOptions {
  /** The most stages before the output. Formulas deepen with it too: 0 gives an operation or two, and 10 is large. */
  readonly complexity?: number;
  readonly without?: readonly Feature[];
}

/**
 * The valid pipeline of this seed, shaped as tracing shapes one. It ends, never faults, keeps integers within
 * 64 bits, and gives the same bits in whatever order its reductions and scatters are added up.
 */
export function randomPipeline(seed: number, { complexity = 4, without = [] }: PipelineOptions = {}): RandomPipeline {
  const random = new Random(seed);
  const allow = (feature: Feature, weight: number): number => (without.includes(feature) ? 0 : weight);
  const reals = (["f32", "f32", "f64"] as const).filter((type) => type !== "f64" || !without.includes(type));
  const inputs = new Inputs(random, without.includes("real") ? [] : reals);
  if (complexity > 0 && random.chance(0.3)) inputs.addImage();
  const program: Program = {
    random,
    inputs,
    allow,
    sources: [...inputs.images],
    unread: new Set(inputs.images),
    scalars: [...times(random.integer(1, 2), () => inputs.addScalar()), random.oneOf(inputs.size)],
    arrays: random.chance(allow("lookup", 0.5)) ? [inputs.addArray()] : [],
  };
  const depth = (): number => random.integer(1, Math.min(1 + Math.ceil(complexity / 2), 3));
  const stageCount = random.integer(Math.floor(complexity / 2), complexity);
  for (let index = 0; index < stageCount; index++) {
    const create = random.weighted<typeof randomFunc>(
      [7, () => randomFunc],
      [allow("scan", 1.3), () => randomScan],
      [allow("scatter", 1), () => randomScatter],
    );
    const source = firstVaried(
      program,
      () => create(program, `stage${index}`, depth()),
      (each) => stageVaries(program, each),
    );
    program.sources.push(source);
    program.unread.add(source);
  }
  return firstVaried(
    program,
    () => randomOutput(program, depth()),
    (pipeline) => varies(pipeline, 12),
  );
}

/** A stage that is flat or saturated would hide the faults of all that feeds it, so it is drawn again. */
function firstVaried<Item>({ unread }: Program, draw: () => Item, isVaried: (item: Item) => boolean): Item {
  const wasUnread = [...unread];
  for (let attempt = 1; ; attempt++) {
    const item = draw();
    if (attempt === 10 || isVaried(item)) return item;
    for (const source of wasUnread) unread.add(source);
  }
}

function varies(pipeline: RandomPipeline, leastValues: number): boolean {
  return new Set(interpretedOutput(pipeline, randomArguments(pipeline, 0, [7, 4]))).size >= leastValues;
}

function stageVaries({ inputs }: Program, source: Source): boolean {
  if (source.rank === 0) return true;
  const [x, y] = coordinates(2);
  const point = source.bins ? [ir.mod(x, 4), y, ir.mod(ir.add(x, y), 2)] : [x, y, ir.int(0)];
  const stage = func("probe", [x, y], ir.toReal("f64", source.read(point.slice(0, source.rank), 0)));
  const extents = [...inputs.size];
  const buffer = { ...row("probe", "f64", inputs.bufferCount), strides: [ir.int(1), extents[0]] };
  const graph = { outputs: [{ stage, buffer, extents }], sizes: extents };
  const signature = inputs.signature({ kind: "image", element: "f64", channels: 1 });
  return varies({ graph, signature }, source.bins ? 2 : source.rank === 1 ? 5 : 12);
}

function coordinates(rank: number): Variable[] {
  return ["x", "y", "c"].slice(0, rank).map(coordinate);
}

function placeAt(axes: readonly (Expr | undefined)[]): Place {
  return { axes, known: [], repeated: false };
}

function componentCount({ random, allow }: Program): number {
  return random.chance(allow("tuple", 0.25)) ? random.integer(2, 3) : 1;
}

function sourceOf(stage: Stage, { doublings }: Values): Source {
  const [rank, components] = [stage.variables.length, stage.values.length];
  return { rank, components, doublings, read: (at, component) => ir.call(stage, component, at) };
}

function randomFunc(program: Program, name: string, depth: number): Source {
  const { random } = program;
  const values = new Values(program);
  const variables = coordinates(random.oneOf([0, 1, 2, 2, 2, 2, 3, 3, 3, 3]));
  const place = placeAt(variables);
  const components = times(componentCount(program), () =>
    variables.length < 2 && random.chance(program.allow("reduction", 0.7))
      ? values.reduction(values.type(), values.whole(place), depth - 1)
      : values.value(values.type(), place, depth),
  );
  return sourceOf(func(name, variables, ...components), values);
}

function randomScan(program: Program, name: string, depth: number): Source {
  const { random, inputs } = program;
  const values = new Values(program);
  const variables = coordinates(random.oneOf([1, 2, 2, 3, 3]));
  const axis = random.integer(0, Math.min(variables.length - 1, 1));
  const from = ir.int(random.oneOf([0, 0, 0, -2]));
  const to = random.chance(0.85) ? offset(inputs.size[axis], random.oneOf([0, 0, 3])) : ir.int(random.integer(1, 40));
  const carried = times(componentCount(program), () => values.recurrence(values.type(), placeAt(variables), depth - 1));
  const previous = carried.map((each) => each.previous);
  const place = { ...placeAt(variables), known: [...previous] };
  const stage: Stage = {
    ...{ kind: "scan", name, variables, axis, from, to, reverse: random.chance(0.4), previous },
    first: carried.map(({ first }) => first),
    values: carried.map((each) => each.next(place)),
  };
  const source = sourceOf(stage, values);
  const held = (at: readonly Expr[]): Expr[] => at.with(axis, ir.clamp(at[axis], from, ir.sub(to, 1)));
  return { ...source, read: (at, component) => source.read(held(at), component) };
}

function randomScatter(program: Program, name: string, depth: number): Source {
  const { random } = program;
  const values = new Values(program);
  const outer = coordinates(random.integer(0, 2));
  const { spans, inside } = outer.length === 2 ? values.window(placeAt(outer)) : values.whole(placeAt(outer));
  const bins = times(outer.length < 2 && random.chance(0.3) ? 2 : 1, () => {
    const first = random.oneOf([0, 0, -3]);
    return between(first, first + random.oneOf(outer.length === 0 ? [3, 15, 255] : [1, 2, 7]));
  });
  const stage: Stage = {
    kind: "scatter",
    name,
    variables: [...outer, ...bins.map(() => coordinate("bin"))],
    domain: spans,
    at: bins.map((range) => confine(random, values.varying("int", inside, depth - 2), range)),
    values: times(componentCount(program), () =>
      random.chance(0.25) ? ir.int(1) : values.summand(values.varying(values.type(), inside, depth - 1), spans),
    ),
  };
  // Some reads fall on bins that nothing can touch.
  const beyond = random.oneOf([0, 0, 1]);
  return { ...sourceOf(stage, values), bins: bins.map(({ min, max }) => between(min - beyond, max + beyond)) };
}

function randomOutput(program: Program, depth: number): RandomPipeline {
  const { random, inputs } = program;
  const element = randomElement(random, program.inputs.reals);
  const [width, height] = inputs.size.map((extent, axis) =>
    random.weighted(
      [12, () => extent],
      [1, () => ir.div(ir.add(extent, 1), 2)],
      [1, () => ir.add(extent, random.integer(1, 5))],
      [0.5, () => ir.mul(extent, 2)],
      [0.5, () => inputs.size[1 - axis]],
      [0.5, () => ir.int(random.integer(1, 40))],
    ),
  );
  const channels = random.integer(1, 4);
  const axes = coordinates(3);
  const extents = [width, height, ir.int(channels)];

  // Axes are listed from the slowest in memory to the fastest.
  const isImage = random.chance(0.8);
  const order: readonly number[] = isImage ? [1, 0, 2] : random.oneOf([[0], [1, 0], [1, 0, 2], [2, 1, 0]]);
  const declared = isImage ? [0, 1, 2] : order;
  const strides = denseStrides(order.map((axis) => extents[axis]));
  const value = outputValue(program, element, axes.slice(0, order.length), channels, depth);
  const output = {
    stage: func(
      "result",
      declared.map((axis) => axes[axis]),
      value,
    ),
    extents: declared.map((axis) => extents[axis]),
    buffer: {
      ...{ name: "output", element, range: rangeOfElement(element), source: inputs.bufferCount },
      extents: declared.map((axis) => extents[axis]),
      strides: declared.map((axis) => strides[order.indexOf(axis)]),
    },
  };
  const described: OutputSignature = isImage
    ? { kind: "image", element, channels }
    : { kind: "array", element, rank: order.length };
  return {
    graph: { outputs: [output], sizes: isImage ? [width, height] : output.extents },
    signature: inputs.signature(described),
  };
}

/** A formula of the channel, or that formula traced once for each channel, or a different one for each. */
function outputValue(
  program: Program,
  element: PublicElement,
  axes: readonly Variable[],
  channels: number,
  depth: number,
): Expr {
  const { random } = program;
  const values = new Values(program);
  const formula = (at: readonly Expr[]): Expr => {
    const place = placeAt(at);
    let value = values.value(values.type(), place, depth);
    for (const source of [...program.unread]) value = merge(random, value, values.tap(source, place));
    return toElement(random, value, element);
  };
  if (axes.length < 3) return formula(axes);
  const [x, y, c] = axes;
  const traced = (): Expr[] => {
    const general = formula(axes);
    const opaque = channels === 4 && random.chance(0.4);
    return times(channels, (channel) =>
      opaque && channel === 3 ? ir.constant(general.type, 100) : substitute(general, [c], [ir.int(channel)]),
    );
  };
  const chosen = (cases: readonly Expr[]): Expr => (channels === 1 ? cases[0] : ir.mux(c, cases));
  return random.weighted(
    [channels > 1 ? 2 : 0, () => formula(axes)],
    [2, () => chosen(traced())],
    [1, () => chosen(times(channels, (channel) => formula([x, y, ir.int(channel)])))],
  );
}

function toElement(random: Random, value: Expr, element: PublicElement): Expr {
  if (isRealElement(element)) return convert(random, value, element);
  const range = rangeOfElement(element);
  if (value.type !== "int" && random.chance(0.4)) return saturate(ir.mul(ir.abs(value), random.oneOf([1, 10])), range);
  const integer = convert(random, value, "int");
  if (contains(range, integer.range) || random.chance(0.7)) return confine(random, integer, range);
  const margin = Math.min((range.max - range.min + 1) / 8, 2 ** 20);
  return ir.clamp(confine(random, integer, between(range.min - margin, range.max + margin)), range.min, range.max);
}
