/** A thread that samples a probe until told to stop. */
import { parentPort, workerData } from "node:worker_threads";
import { sample } from "../tune/probe.ts";

export interface SamplerData {
  readonly probe: Float64Array;
  readonly stageCount: number;
  /** Becomes 1 to stop. */
  readonly stop: Int32Array;
}

export interface Samples {
  readonly counts: readonly number[];
  /** How often the probe was read, and how often no stage was running. */
  readonly looks: number;
  readonly idle: number;
}

const MEAN_PAUSE_MS = 0.2;

const { probe, stageCount, stop } = workerData as SamplerData;
const counts = new Array<number>(stageCount).fill(0);
let [looks, idle] = [0, 0];
parentPort?.postMessage("ready");
// Pauses vary, so that the samples do not fall into step with the calls.
while (Atomics.wait(stop, 0, 0, 2 * MEAN_PAUSE_MS * Math.random()) === "timed-out") {
  if (!sample(probe, counts)) idle++;
  looks++;
}
parentPort?.postMessage({ counts, looks, idle } satisfies Samples);
