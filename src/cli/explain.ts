import { BASELINE_GPU } from "../base/gpu-capabilities.ts";
import { explain } from "../compiler/explain.ts";
import { explainForGpu } from "../compiler/explain-gpu.ts";
import { capabilitiesOf } from "./capabilities.ts";
import { loadPipeline } from "./load-pipeline.ts";
import { type CompileFlags, settingsFromFlags } from "./settings.ts";

export async function explainCommand(file: string, choices: string[], flags: CompileFlags): Promise<void> {
  const settings = await settingsFromFlags(flags);
  const { graph, signature, tolerance } = await loadPipeline(file, choices);
  if (settings.target === "webgpu" || settings.target === "vulkan") {
    console.log(explainForGpu(graph, signature, { ...settings, tolerance }, BASELINE_GPU));
    return;
  }
  console.log(
    explain(graph, signature, { ...settings, tolerance }, capabilitiesOf(settings.schedule?.target ?? settings.target)),
  );
}
