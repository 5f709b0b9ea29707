// Runs one workload on one engine, in a process of its own, and prints one line of JSON.
// Usage: node measure.js ENGINE[:VARIANT] WORKLOAD SIZE time|check
import { loadCase } from "./cases.js";
import { isInstalled } from "./engines/toolbox.js";
import { isVideoCase, loadVideoCase } from "./video-cases.js";

const WARM_UP_MS = 200;
const TIMED_MS = 500;

async function medianMs(run, atLeastMs, atLeastRuns) {
  const times = [];
  for (const end = performance.now() + atLeastMs; times.length < atLeastRuns || performance.now() < end; ) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

async function measure(engineName, name, size, mode) {
  const [engine, variant] = engineName.split(":");
  if (!isInstalled(engine)) return { absent: true };
  const { prepare } = await import(`./engines/${engine}.js`);
  const testCase = (isVideoCase(name) ? loadVideoCase : loadCase)(name, size);
  const job = await prepare(testCase, variant);
  if (!job) return { unoffered: true };
  await job.run();
  const result = { compileMs: job.compileMs };
  if (mode === "time" && job.time) result.ms = job.time();
  else if (mode === "time") {
    await medianMs(job.run, WARM_UP_MS, 2);
    result.ms = await medianMs(job.run, TIMED_MS, 5);
  }
  const data = await job.data();
  const excused = job.approximate && data.length === testCase.output.length;
  return { ...result, error: testCase.errorOf?.(data), [excused ? "differs" : "fault"]: testCase.fault(data) };
}

const result = await measure(...process.argv.slice(2)).catch((error) => ({ fault: error.message.split("\n")[0] }));
process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit());
