import type { CallLayout, CpuProgram } from "../base/call-block.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Samples } from "../base/elements.ts";
import type { Signature } from "../base/signature.ts";
import type { AddressSource, Entries } from "../emit/outline.ts";
import { add, constant, int, load, max, mul, select, sub, toReal, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Buffer, Graph } from "../ir/graph.ts";
import { block, branch, type Statement } from "../ir/statement.ts";
import { legalize } from "../legalize/legalize.ts";
import { buildLoops, lowerLoops, threadCount } from "../lower/lower.ts";
import { Memory } from "../lower/memory.ts";
import type { Watcher } from "./directions.ts";
import type { Optimized, Scheduled } from "./passes.ts";

/** One variant of a pipeline in machine operations, which any CPU target's emitter takes. */
export function legalEntries(
  traced: Graph,
  signature: Signature,
  optimized: Optimized,
  scheduled: Scheduled,
  target: Capabilities,
  watcher?: Watcher,
): CpuProgram & { readonly entries: Entries } {
  const layout = layOutCall(traced, signature);
  const lowered = lowerLoops(buildLoops(optimized.graph, scheduled.schedule, threadCount(layout.threads)));
  const program = watcher?.instrument(lowered) ?? lowered;
  const slots = variable("call", "address");
  const write = (slot: number, value: Expr): Statement => ({
    kind: "store",
    address: slots,
    element: "f64",
    index: int(slot),
    value: toReal("f64", value),
  });

  const memory = new Memory([], program.addresses);
  const flatten = memory.flattener(new Map());
  const ifFit = [
    write(layout.fits, select(flatten(scheduled.isCompact), 1, 0)),
    write(layout.work, flatten(scheduled.work)),
  ];
  const measure = block([
    ...traced.sizes.map((size, index) => write(layout.sizes + index, flatten(size))),
    write(layout.fits, constant("f64", 0)),
    branch(flatten(optimized.fits), block(ifFit)),
  ]);

  const sources = new Map<Variable, AddressSource>([[slots, { of: 0 }]]);
  const tables: Samples[] = [];
  const main = [program.body];
  for (const [{ source, element }, address] of memory.addresses) {
    if (source === "status") {
      sources.set(address, { of: layout.status });
      main.push(write(layout.status, load([address, int(0)], element, "int")));
    } else
      sources.set(address, {
        heldIn: typeof source === "number" ? layout.buffers + source : layout.tables + tables.push(source) - 1,
      });
  }
  const lengths = new Map([...memory.addresses].map(([buffer, address]) => [address, flatten(lengthOf(buffer))]));
  return {
    entries: {
      measure: legalize(measure, target, lengths),
      main: legalize(block(main), target, lengths),
      addresses: sources,
    },
    layout: { ...layout, slotCount: layout.tables + tables.length },
    tables,
    faults: optimized.faults,
  };
}

/** The elements from a buffer's first to its last. */
function lengthOf({ extents, strides }: Buffer): Expr {
  return extents.reduce(
    (length, extent, axis) => add(length, mul(max(sub(extent, 1), 0), max(strides[axis], 0))),
    int(1),
  );
}

/** The tables come last, since only lowering shows how many there are. */
function layOutCall(
  { outputs, sizes }: Graph,
  { scalarCount, inputBufferCount }: Signature,
): Omit<CallLayout, "slotCount"> {
  const threads = scalarCount + inputBufferCount + outputs.length;
  return {
    buffers: scalarCount,
    threads,
    fits: threads + 1,
    work: threads + 2,
    status: threads + 3,
    sizes: threads + 4,
    tables: threads + 4 + sizes.length,
  };
}
