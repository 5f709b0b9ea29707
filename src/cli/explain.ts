import { explain } from "../compiler/explain.ts";
import { capabilitiesOf } from "./capabilities.ts";
import { loadPipeline } from "./load-pipeline.ts";
import { type CompileFlags, settingsFromFlags } from "./settings.ts";

export async function explainCommand(file: string, flags: CompileFlags): Promise<void> {
  const settings = await settingsFromFlags(flags);
  const { graph, signature, tolerance } = await loadPipeline(file);
  console.log(
    explain(graph, signature, { ...settings, tolerance }, capabilitiesOf(settings.schedule?.target ?? settings.target)),
  );
}
