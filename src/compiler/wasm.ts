import type { Variant } from "../analyze/assumptions.ts";
import { getOrInsert } from "../base/collections.ts";
import type { Samples } from "../base/elements.ts";
import type { Signature } from "../base/signature.ts";
import type { CallLayout, WasmProgram } from "../base/wasm-abi.ts";
import { WASM } from "../emit/wasm/capabilities.ts";
import { type AddressSource, emitModule } from "../emit/wasm/module.ts";
import { constant, int, load, select, toReal, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { block, branch, type Statement } from "../ir/statement.ts";
import { legalize } from "../legalize/legalize.ts";
import { buildLoops, lowerLoops, threadCount } from "../lower/lower.ts";
import { Memory } from "../lower/memory.ts";
import { autoSchedule, type Optimized, optimize, type Scheduled } from "./passes.ts";
import type { Liberties } from "./reference.ts";

/** The general program is built only if a call needs it. */
export function compileToWasm(
  graph: Graph,
  signature: Signature,
  liberties: Liberties,
): { fast: WasmProgram; general(): WasmProgram } {
  const build = (variant: Variant): WasmProgram => {
    const optimized = optimize(graph, variant, liberties);
    return emitWasm(graph, signature, optimized, autoSchedule(optimized.graph, variant, WASM));
  };
  const programs = new Map<Variant, WasmProgram>();
  return { fast: build("fast"), general: () => getOrInsert(programs, "general", () => build("general")) };
}

export function emitWasm(traced: Graph, signature: Signature, optimized: Optimized, scheduled: Scheduled): WasmProgram {
  const layout = layOutCall(traced, signature);
  const program = lowerLoops(buildLoops(optimized.graph, scheduled.schedule, threadCount(layout.threads)));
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
  const bytes = emitModule({ measure: legalize(measure, WASM), main: legalize(block(main), WASM) }, sources);
  return { bytes, layout: { ...layout, slotCount: layout.tables + tables.length }, tables, faults: optimized.faults };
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
