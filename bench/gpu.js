// `npm run bench:gpu`: times the GPU targets end to end and resident, beside a kernel that only copies.
import "calotype/register";
import { Argument, Command, Option } from "commander";
import { plainPipeline } from "../test/examples/plain.js";
import { loadCase, WORKLOADS } from "./cases.js";
import { problems, race } from "./race.js";

const { compile } = await import("calotype");
const { copierOf } = await import("./gpu-copies.js");

const COPY_WIDTH = 4096;
const COPIES = 9;

const command = new Command("npm run bench:gpu --")
  .addArgument(new Argument("[workloads...]", "those that have peers by default").choices(Object.keys(WORKLOADS)))
  .addOption(new Option("--target <target>", "both by default").choices(["webgpu", "vulkan"]))
  .option("--size <size>", "tiny, odd, small, large or WIDTHxHEIGHT; 8K for pictures by default")
  .option("--rounds <count>", "how many turns each way of calling gets", (text) => Math.max(1, Number(text) || 1), 3)
  .parse();
const { target: chosen, size: chosenSize, rounds } = command.opts();
const names = command.args.length > 0 ? command.args : Object.keys(WORKLOADS).filter((name) => !WORKLOADS[name].floor);

function bytesIn(part) {
  if (typeof part !== "object") return 0;
  return part.data?.byteLength ?? Object.values(part).reduce((total, each) => total + bytesIn(each), 0);
}

/** The median time of a resident call that reads half of `bytes` and writes the other half. */
async function copyMs(target, bytes) {
  const height = Math.ceil(bytes / 8 / COPY_WIDTH);
  const words = { data: new Uint32Array(COPY_WIDTH * height), width: COPY_WIDTH, height, channels: 1 };
  const run = await compile(copierOf(words), { target });
  const src = await run(words, { resident: true });
  const [into, times] = [await run(src, { resident: true }), []];
  while (times.length < COPIES) {
    const start = performance.now();
    await run(src, { into });
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[COPIES >> 1];
}

for (const target of chosen ? [chosen] : ["webgpu", "vulkan"]) {
  console.log(`\n### ${target} (ms)\n`);
  console.log(
    "| Workload | Size | End to end | Resident | Copy | Share of copy bandwidth |\n|---|---|--:|--:|--:|--:|",
  );
  for (const name of names) {
    // Arrays keep their own sizes.
    const size =
      chosenSize ??
      (Object.values(plainPipeline(name).inputs).every(({ kind }) => kind === "array") ? "large" : "7680x4320");
    const { args, output } = loadCase(name, size);
    const [whole, resident] = race([`calotype:${target}`, `calotype:${target}+resident`], name, size, rounds);
    const copy = resident.fault
      ? undefined
      : await copyMs(target, bytesIn(args) + output.length * output.Storage.BYTES_PER_ELEMENT);
    const times = [whole.ms, resident.ms, copy].map((ms) => (ms === undefined ? "failed" : Number(ms.toPrecision(3))));
    console.log(`| ${[name, size, ...times, copy ? `${Math.round((100 * copy) / resident.ms)}%` : ""].join(" | ")} |`);
  }
}
console.log("\n`calotype targets` names the device. A software driver's times say nothing of a GPU's.");
for (const problem of problems) console.log(`\n**${problem}**`);
process.exitCode = problems.size > 0 ? 1 : 0;
