import type { Interval } from "../../analyze/bounds.ts";
import { getOrInsert } from "../../base/collections.ts";
import { ELEMENTS } from "../../base/elements.ts";
import { CalotypeError, type Site } from "../../base/errors.ts";
import type { GpuCapabilities } from "../../base/gpu-capabilities.ts";
import type { Instruction, Kernel, SharedArray } from "../../base/gpu-kernel.ts";
import { type TextureFormat, WORD_BYTES } from "../../base/gpu-signature.ts";
import { clamp, sub } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import {
  type Allocate,
  expressionsOf,
  rewriteStatement,
  type Statement,
  statementsIn,
  storesIn,
} from "../../ir/statement.ts";
import { readsMemory } from "../../ir/traverse.ts";
import { narrowCounters } from "../../legalize/gpu/counters.ts";
import { needsNativeF64 } from "../../legalize/gpu/doubles.ts";
import { op } from "../../legalize/gpu/operations.ts";
import type { Hiding } from "../../legalize/gpu/reals.ts";
import { lowerTextures } from "../../legalize/gpu/textures.ts";
import { packWords } from "../../legalize/gpu/words.ts";
import { legalize } from "../../legalize/legalize.ts";
import { distribute } from "../../lower/gpu/invocations.ts";
import type { LoweredKernel } from "../../lower/gpu/kernels.ts";
import { reductionsToLoops } from "../../lower/reductions.ts";
import type { Estimate } from "../../schedule/estimate.ts";
import { GPU_SCALARS, workgroupSizeOf } from "../../schedule/gpu/auto.ts";
import { addressesWrittenBy } from "../outline.ts";
import type { Formulas } from "./formulas.ts";
import { type Bindings, linearize } from "./linearize.ts";
import type { Memories } from "./memories.ts";
import { type Binding, bindResources, type Resources } from "./resources.ts";
import { hasF64, Uniforms } from "./uniforms.ts";
import { wordsTouched } from "./windows.ts";

/** What all the kernels of a plan share. */
export interface Surroundings {
  readonly device: GpuCapabilities;
  readonly memories: Memories;
  readonly typical: Estimate;
  readonly hiding: Hiding;
  /** Only if buffers are to be bound in windows. */
  readonly corners?: Formulas["corners"];
  siteOf(stage: string): Site | undefined;
}

/** A kernel, and what the host computes and binds to launch it. */
export interface Outlined {
  readonly kernel: Kernel;
  readonly grid: readonly Expr[];
  readonly arguments: readonly Expr[];
  readonly resources: Resources;
  /** By the index of the resource. */
  readonly windows: ReadonlyMap<number, Interval>;
}

export function outlineKernel({ stage, body: lowered }: LoweredKernel, around: Surroundings): Outlined {
  const { device, memories, corners } = around;
  const uniforms = new Uniforms();
  const touched = corners && wordsTouched(lowered, corners);
  const { body: spread, workgroupSize, invocation, grid } = distribute(lowered, workgroupSizeOf(device));
  const textured = lowerTextures(spread, (address) =>
    memories.at(address)?.texture ? memories.at(address) : undefined,
  );
  const hosted = uniforms.hoist(rewriteStatement(textured, reductionsToLoops()), forHost(textured, around));
  checkTypes(hosted, stage, around);

  const placed = grid.reduce(
    (inner, { group }, axis) => uniforms.place(group, axis, inner),
    uniforms.place(invocation, undefined, hosted),
  );
  const resources = bindResources(placed, memories, device, around.typical);
  const packed = uniforms.hoist(packWords(narrowCounters(placed), resources.narrow), ({ free }) => free.length === 0);
  const allocations = statementsIn(packed).filter(
    (each): each is Allocate => each.kind === "allocate" && each.space === "workgroup",
  );

  const windows = new Map<number, Interval>();
  for (const [address, { resource, offset, memory }] of resources.bindings) {
    const words = !offset && !memory.texture && touched?.get(address);
    const held = (end: Expr): Expr => clamp(end, 0, sub(memory.words, 1));
    if (words) windows.set(resource, { min: held(words.min), max: held(words.max) });
  }
  const body = linearize(legalize(packed, GPU_SCALARS), {
    ...bindingsFor(resources, allocations, uniforms, windows),
    hasF64: device.f64,
    hiding: around.hiding,
  });
  if (uniforms.fields.length === 0) uniforms.zero();

  const stores = storesIn(packed);
  const shared = allocations.map((each) => ({
    ...sharedArrayOf(each),
    atomic: stores.some(({ address, atomic }) => atomic && address === each.address),
  }));
  const needs = { f64: usesF64(body), subgroups: stores.some(({ bySubgroup }) => bySubgroup) };
  const parts = { fields: uniforms.fields, resources: resources.list };
  const name = nameFor(stage, [parts, workgroupSize, shared, body]);
  return {
    kernel: { signature: { name, ...parts }, workgroupSize, shared, body, needs },
    grid: grid.map(({ count }) => count),
    arguments: uniforms.arguments,
    resources,
    windows,
  };
}

export function sharedArrayOf({ address, element, count }: Allocate): Omit<SharedArray, "atomic"> {
  return { path: address.name, words: Math.ceil((count.range.max * ELEMENTS[element].bytes) / WORD_BYTES) };
}

/** On a device without f64, the host computes with it, from what earlier kernels have left if it must. */
function forHost(body: Statement, { device, memories }: Surroundings): (node: Expr) => boolean {
  const written = addressesWrittenBy(body);
  const isSettled = (address: Expr & { op: "var" }): boolean => {
    const memory = memories.at(address);
    return memory !== undefined && !memory.texture && !written.has(address);
  };
  // A whole number goes over as one, so that a quotient can be seen to be of integers.
  const isConversion = ({ op: name, args }: Expr): boolean => name === "toF64" && args[0].type === "int";
  // Arithmetic on integers stays in view for now, since it shows that a row starts on a word.
  const isIndexing = (node: Expr): boolean => [node, ...node.args].every(({ type }) => type === "int");
  return (node) =>
    !isConversion(node) &&
    !isIndexing(node) &&
    hasF64(node) &&
    (node.free.length === 0 || (!device.f64 && readsMemory(node) && node.free.every(isSettled)));
}

function checkTypes(body: Statement, stage: string, { device, siteOf }: Surroundings): void {
  const isRefused = (statement: Statement): boolean =>
    statement.kind !== "allocate" && expressionsOf(statement).some(needsNativeF64);
  const culprit = (root: Statement): boolean => statementsIn(root).some(isRefused);
  if (device.f64 || !culprit(body)) return;
  const inner = statementsIn(body).find((each) => each.kind === "block" && each.label !== undefined && culprit(each));
  const name = (inner?.kind === "block" && inner.label) || stage;
  throw new CalotypeError({
    code: "gpu-lacks-f64",
    message: "This GPU has no f64, and an f64 value here differs from point to point, so the host cannot compute it.",
    remedy: "Use f32 elements and scalars, convert with f32(…) before a value meets a pixel, or choose a CPU target.",
    site: siteOf(name),
    stage: name,
  });
}

function bindingsFor(
  { bindings }: Resources,
  allocations: readonly Allocate[],
  uniforms: Uniforms,
  windows: Outlined["windows"],
): Omit<Bindings, "hasF64" | "hiding"> {
  const bindingOf = (address: Expr): Binding => bindings.get(address) as Binding;
  const starts = new Map<number, Expr>();
  return {
    addresses: [
      ...[...bindings.values()].map(({ variable }) => variable),
      ...allocations.map(({ address }) => address),
    ],
    wordsOf: (parameter) => uniforms.wordsOf(parameter),
    zero: () => uniforms.zero(),
    boundIndex(address, index) {
      if (!bindings.has(address)) return index;
      const { resource, offset, memory } = bindingOf(address);
      if (offset) return op("add", index, uniforms.word(offset, `start of ${memory.name}`));
      const start = (): Expr => uniforms.field(`window on ${memory.name}`, { kind: "windowStart", resource });
      return windows.has(resource) ? op("sub", index, getOrInsert(starts, resource, start)) : index;
    },
    memoryOf: (address) =>
      bindings.has(address)
        ? { space: "device", index: bindingOf(address).resource }
        : { space: "workgroup", index: allocations.findIndex((each) => each.address === address) },
    texelOf: (address) => (bindingOf(address).memory.texture as TextureFormat).texel,
    textureOf: (address) => ({ texture: bindingOf(address).resource, sampler: bindingOf(address).sampler }),
  };
}

function usesF64(body: readonly Instruction[]): boolean {
  return body.some((each) => {
    if (each.kind === "if") return usesF64(each.body) || usesF64(each.otherwise);
    if (each.kind === "loop") return usesF64(each.head) || usesF64(each.body);
    return each.kind === "compute"
      ? [each.result, ...each.operands].some(({ type }) => type === "f64")
      : each.kind === "declare" && each.variable.type === "f64";
  });
}

/** The stage's name, and two 32-bit hashes of the kernel's text. */
function nameFor(stage: string, contents: unknown): string {
  // JSON alone would confuse NaN with the infinities, and −0 with 0.
  const text = JSON.stringify(contents, (key, value) =>
    key === "value" && typeof value === "number" ? `${value} ${1 / value}` : value,
  );
  let [first, second] = [0x811c9dc5, 0x2545f491];
  for (let index = 0; index < text.length; index++) {
    first = Math.imul(first ^ text.charCodeAt(index), 0x01000193);
    second = Math.imul((second ^ (second >>> 15)) + text.charCodeAt(index), 0x9e3779b1);
  }
  const hash = [first, second].map((half) => (half >>> 0).toString(16).padStart(8, "0")).join("");
  return `${stage.replace(/[^a-z0-9]+/gi, "_").replace(/^[_\d]+|_$/g, "") || "kernel"}_${hash}`;
}
