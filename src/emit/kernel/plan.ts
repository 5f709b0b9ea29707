import { times } from "../../base/collections.ts";
import type { Samples } from "../../base/elements.ts";
import type { Refusal } from "../../base/errors.ts";
import type { GpuCapabilities } from "../../base/gpu-capabilities.ts";
import type { Copy, GpuPlan, Launch, Step } from "../../base/gpu-plan.ts";
import { WORD_BYTES } from "../../base/gpu-signature.ts";
import { int, load, mul } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Graph } from "../../ir/graph.ts";
import { stagesOf } from "../../ir/stages.ts";
import type { Program } from "../../ir/statement.ts";
import type { Kernels } from "../../lower/gpu/kernels.ts";
import { Memory } from "../../lower/memory.ts";
import { estimator } from "../../schedule/estimate.ts";
import { Formulas } from "./formulas.ts";
import { type DeviceMemory, Memories } from "./memories.ts";
import { type Outlined, outlineKernel, type Surroundings } from "./outline-kernel.ts";
import type { Binding } from "./resources.ts";

/** A pipeline's variant in kernels, and what the host must know to choose it. */
export interface LoweredForGpu extends Kernels {
  readonly graph: Graph;
  readonly addresses: Program["addresses"];
  readonly sizes: readonly Expr[];
  /** The second test is safe to evaluate only where the first holds. */
  readonly tests: readonly [fits: Expr, isCompact: Expr];
  readonly faults: readonly Refusal[];
  readonly reproducible: boolean;
}

/** Outlines each kernel, and lists the host's steps around them. */
export function emitPlan(
  lowered: LoweredForGpu,
  device: GpuCapabilities,
  inWindows: boolean,
): { plan: GpuPlan; outlined: Outlined[] } {
  const { graph, faults } = lowered;
  const host = new Memory([], lowered.addresses);
  const flatten = host.flattener(new Map());
  const tableAt = (address: Expr): Samples | undefined => {
    const [{ source }] = [...host.addresses].find(([, each]) => each === address) ?? [{ source: 0 }];
    return typeof source === "object" ? source : undefined;
  };
  const formulas: Formulas = new Formulas(
    (address) => tableAt(address) ?? (memories.at(address) as DeviceMemory).number,
  );
  const memories: Memories = new Memories(formulas, flatten);
  for (const [buffer, address] of lowered.addresses)
    memories.addBuffer(
      address,
      buffer,
      graph.outputs.some((output) => output.buffer === buffer),
    );
  for (const allocation of lowered.scratch) memories.addScratch(allocation);

  const sites = new Map(stagesOf(graph).map(({ name, site }) => [name, site]));
  const around: Surroundings = {
    hiding: device.regroups ? (lowered.reproducible ? "all" : "fragile") : "none",
    device,
    memories,
    typical: estimator(graph),
    corners: inWindows ? formulas.corners : undefined,
    siteOf: (name: string) => sites.get(name),
  };
  const outlined = lowered.kernels.map((kernel) => outlineKernel(kernel, around));

  const steps: Step[] = [];
  const readBack = new Set<Expr>();
  const readFor = (values: readonly Expr[]): void => {
    for (const address of values.flatMap(({ free }) => free)) {
      if (!readBack.has(address) && !tableAt(address))
        steps.push({ kind: "read", memory: (memories.at(address) as DeviceMemory).number });
      readBack.add(address);
    }
  };
  for (const [index, each] of outlined.entries()) {
    readFor([...each.arguments, ...each.grid]);
    steps.push(...launchSteps(each, index, formulas, inWindows));
  }
  const statusAddress = [...lowered.addresses].find(([{ source }]) => source === "status")?.[1];
  const status = statusAddress ? load([statusAddress, int(0)], "i32", "int") : int(0);
  readFor([status]);

  const [fits, isCompact] = lowered.tests.map((test) => formulas.add(flatten(test)));
  const plan: GpuPlan = {
    formulas: formulas.list,
    sizes: lowered.sizes.map((size) => formulas.add(flatten(size))),
    fits: formulas.list.push({ op: "and", type: "bool", args: [fits, isCompact] }) - 1,
    memories: memories.list,
    kernels: outlined.map(({ kernel }) => kernel),
    steps,
    status: formulas.add(status),
    faults,
  };
  return { plan, outlined };
}

/** A launch, between the copies that fill and empty the buffer that several of its memories may share. */
function launchSteps(
  { grid, resources, windows, ...outlined }: Outlined,
  kernel: number,
  formulas: Formulas,
  inWindows: boolean,
): Step[] {
  const inBytes = (words: Expr): number => formulas.add(mul(words, WORD_BYTES));
  const copyOf = ({ memory, resource, offset, access }: Binding): Copy => {
    const ends = [
      [memory.number, inBytes(int(0))],
      [(resources.memories[resource] as DeviceMemory).number, inBytes(offset as Expr)],
    ];
    const [[from, fromByte], [to, toByte]] = access === "read" ? ends : ends.reverse();
    return { kind: "copy", from, fromByte, to, toByte, bytes: inBytes(memory.words) };
  };
  const bundled = [...resources.bindings.values()].filter(({ offset }) => offset);
  const windowOf = (resource: number): readonly [number, number] | undefined => {
    const words = windows.get(resource);
    return words && [formulas.add(words.min), formulas.add(words.max)];
  };
  const launch: Launch = {
    kind: "launch",
    kernel,
    grid: times(3, (axis) => formulas.add(grid[axis] ?? int(1))),
    arguments: outlined.arguments.map((value) => formulas.add(value)),
    memories: resources.memories.map((memory) => memory?.number),
    windows: inWindows ? times(resources.list.length, windowOf) : undefined,
  };
  return [
    ...bundled.filter(({ access }) => access !== "write").map((binding) => copyOf({ ...binding, access: "read" })),
    launch,
    ...bundled.filter(({ access }) => access !== "read").map(copyOf),
  ];
}
