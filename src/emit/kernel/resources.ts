import { getOrInsert } from "../../base/collections.ts";
import { ELEMENTS } from "../../base/elements.ts";
import type { GpuCapabilities } from "../../base/gpu-capabilities.ts";
import { type BufferResource, type Resource, UNIFORM_BINDING } from "../../base/gpu-signature.ts";
import { add, int } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { expressionsOf, type Statement, statementsIn, storesIn } from "../../ir/statement.ts";
import { holding, nodesOf } from "../../ir/traverse.ts";
import { isUnaligned, partlyStored } from "../../legalize/gpu/words.ts";
import type { Estimate } from "../../schedule/estimate.ts";
import { type Capture, classifyCaptures } from "../outline.ts";
import type { DeviceMemory, Memories } from "./memories.ts";

/** How a kernel reaches the memory at an address. */
export interface Binding extends Capture {
  readonly memory: DeviceMemory;
  /** Indices among the kernel's resources. */
  readonly resource: number;
  readonly sampler?: number;
  /** If the memory shares a binding with others, in a buffer that it is copied to or from: the words before it. */
  readonly offset?: Expr;
}

export interface Resources {
  readonly list: readonly Resource[];
  /** What each resource is bound to. */
  readonly memories: readonly (DeviceMemory | undefined)[];
  readonly bindings: ReadonlyMap<Expr, Binding>;
  /** The addresses whose elements are loaded and stored one by one, though they are narrower than words. */
  readonly narrow: ReadonlySet<Expr>;
}

type Unbound<Each = Resource> = Each extends Resource ? Omit<Each, "binding"> : never;

/** Binds all that a kernel captures. Where the device has too few bindings, the smallest buffers share the last one. */
export function bindResources(
  body: Statement,
  memories: Memories,
  device: GpuCapabilities,
  typical: Estimate,
): Resources {
  const captures = classifyCaptures(body).map((capture) => ({
    ...capture,
    memory: memories.at(capture.variable) as DeviceMemory,
  }));
  const priorityOf = ({ memory }: (typeof captures)[number]): number =>
    memory.kind === "output" ? Number.MAX_VALUE : typical(memory.denseWords);
  const buffers = captures.filter(({ memory }) => !memory.texture);
  const bundled =
    buffers.length > device.storageBuffers
      ? buffers.toSorted((a, b) => priorityOf(b) - priorityOf(a)).slice(device.storageBuffers - 1)
      : [];
  const widths = device.narrowStorage ? narrowWidths(body) : new Map<Expr, BufferResource["bits"]>();

  const list: Resource[] = [];
  const bound: (DeviceMemory | undefined)[] = [];
  const bind = (resource: Unbound, memory?: DeviceMemory): number => {
    bound.push(memory);
    return list.push({ ...resource, binding: UNIFORM_BINDING + 1 + list.length }) - 1;
  };
  const samplers = new Map<string, number>();
  const bindings = new Map<Expr, Binding>();
  const narrow = new Set<Expr>();
  for (const capture of captures.filter((each) => !bundled.includes(each))) {
    const { variable, access, memory } = capture;
    const { name: path, texture } = memory;
    if (texture) {
      const { edge, ...format } = texture;
      const resource = bind({ kind: "texture", path, access: access === "read" ? access : "write", ...format }, memory);
      const sampler = edge && getOrInsert(samplers, edge, () => bind({ kind: "sampler", path: edge, edge }));
      bindings.set(variable, { ...capture, resource, sampler });
    } else {
      if (widths.has(variable)) narrow.add(variable);
      bindings.set(variable, {
        ...capture,
        resource: bind({ kind: "buffer", path, access, bits: widths.get(variable) ?? 32 }, memory),
      });
    }
  }
  if (bundled.length > 0) {
    const offsets: Expr[] = [int(0)];
    for (const { memory } of bundled) offsets.push(add(offsets[offsets.length - 1], memory.words));
    const path = bundled.map(({ memory }) => memory.name).join(" + ");
    const access =
      (["atomic", "write"] as const).find((wanted) => bundled.some((each) => each.access === wanted)) ?? "read";
    const resource = bind({ kind: "buffer", path, access, bits: 32 }, memories.addWords(path, offsets[bundled.length]));
    for (const [index, capture] of bundled.entries())
      bindings.set(capture.variable, { ...capture, resource, offset: offsets[index] });
  }
  return { list, memories: bound, bindings, narrow };
}

/** Words are quicker wherever neighbours share them, so narrow access is for gathers, and for stores that fill no word. */
function narrowWidths(body: Statement): Map<Expr, BufferResource["bits"]> {
  const widths = new Map<Expr, BufferResource["bits"]>();
  const stores = storesIn(body);
  const loads = nodesOf(statementsIn(body).flatMap(expressionsOf), holding("load")).filter(
    (node) => node.op === "load",
  );
  const inWords = new Set([
    ...loads.flatMap(({ args, element }) => (isUnaligned(args[1], element) ? [] : args[0])),
    ...stores.map(({ address }) => address),
  ]);
  for (const address of partlyStored(body)) inWords.delete(address);
  for (const { address, element } of [...loads.map(({ args, element }) => ({ address: args[0], element })), ...stores])
    if (!inWords.has(address)) widths.set(address, ELEMENTS[element].bytes === 1 ? 8 : 16);
  return widths;
}
