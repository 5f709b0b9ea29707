import { parentPort, workerData } from "node:worker_threads";
import { requestHandler } from "./worker.ts";

parentPort?.on(
  "message",
  requestHandler(workerData, (outcome) => parentPort?.postMessage(outcome)),
);
