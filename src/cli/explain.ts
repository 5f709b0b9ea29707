import { explain } from "../compiler/explain.ts";
import { loadPipeline } from "./load-pipeline.ts";

export async function explainCommand(file: string): Promise<void> {
  const { graph, signature, tolerance } = await loadPipeline(file);
  console.log(explain(graph, signature, { reproducible: false, tolerance }));
}
