import type { GpuCapabilities } from "../base/gpu-capabilities.ts";
import { type KernelSignature, UNIFORM_BINDING, WORD_BYTES } from "../base/gpu-signature.ts";
import type { Signature } from "../base/signature.ts";
import type { Outlined } from "../emit/kernel/outline-kernel.ts";
import { emitPlan } from "../emit/kernel/plan.ts";
import { printShader } from "../emit/shader/print.ts";
import { WGSL } from "../emit/shader/wgsl.ts";
import type { Graph } from "../ir/graph.ts";
import { printStatement } from "../ir/print-statement.ts";
import { type Estimate, estimator, TYPICAL_EXTENT } from "../schedule/estimate.ts";
import { printSections, stageSections } from "./explain.ts";
import { lowerToKernels } from "./gpu.ts";
import type { Liberties } from "./reference.ts";

/** The schedule that a pipeline gets on a GPU, and each kernel's signature, traffic, loops and WGSL, as text for people. */
export function explainForGpu(
  traced: Graph,
  signature: Signature,
  liberties: Liberties,
  device: GpuCapabilities,
): string {
  const lowered = lowerToKernels(traced, signature, liberties, "fast", device);
  const { outlined } = emitPlan(lowered, device, false);
  const typical = estimator(lowered.graph);
  const kernels = outlined.map((each, index) => {
    const { signature: own, workgroupSize, shared } = each.kernel;
    const groups = each.grid.map(typical).join(" × ") || "1";
    const sharedBytes = shared.reduce((total, { words }) => total + words * WORD_BYTES, 0);
    const parts = printSections({
      Launch: `${groups} workgroups of ${workgroupSize} invocations, each with ${sharedBytes} bytes of its own memory`,
      Signature: printSignature(own),
      "Bytes moved": printTraffic(each, typical),
      Loops: printStatement(lowered.kernels[index].body),
      WGSL: printShader(each.kernel, WGSL).trimEnd(),
    });
    return [`Kernel ${index + 1} of ${outlined.length}: ${own.name}`, parts.trimEnd()];
  });
  return printSections({
    Assumed: `Counts are for a call whose extents are all ${TYPICAL_EXTENT}, on a device with WebGPU's default limits.`,
    ...stageSections(lowered.graph, lowered.schedule),
    ...Object.fromEntries(kernels),
  });
}

function printSignature({ fields, resources }: KernelSignature): string {
  return [
    `binding ${UNIFORM_BINDING}: uniforms`,
    ...fields.map(({ offset, type, path }) => `  +${offset} ${type} ${path}`),
    ...resources.map(
      (each) => `binding ${each.binding}: ${each.kind} ${each.path}${"access" in each ? ` (${each.access})` : ""}`,
    ),
  ].join("\n");
}

/** Each buffer counts once, whole: what neighbouring workgroups both read comes from the cache. */
function printTraffic({ resources }: Outlined, typical: Estimate): string {
  const moved = [...resources.bindings.values()].map(({ memory, access }) => ({
    memory,
    access,
    bytes: typical(memory.denseWords) * WORD_BYTES,
  }));
  const total = moved.reduce((sum, { bytes }) => sum + bytes, 0);
  const line = (bytes: number, what: string): string => `${bytes.toLocaleString("en-US").padStart(13)} ${what}`;
  return [
    ...moved.map(({ memory, access, bytes }) =>
      line(bytes, `${access === "read" ? "read from" : "written to"} ${memory.name}`),
    ),
    line(total, "in all, through device memory"),
  ].join("\n");
}
