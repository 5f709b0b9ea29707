// Each table prints itself as Markdown, a row at a time.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WORKLOADS } from "./cases.js";
import { buildMachineProbe, floorsOf } from "./floor.js";
import { measure, race } from "./race.js";

const TARGETS = ["native", "wasm"];
const OURS = TARGETS.map((target) => `calotype:${target}`);

export const row = (cells) => console.log(`| ${cells.join(" | ")} |`);
const figure = (value) => String(Number(value.toPrecision(3)));
export const ratio = (value) => (Number.isFinite(value) ? value.toFixed(2) : "");
const geometricMean = (values) => Math.exp(values.reduce((total, value) => total + Math.log(value), 0) / values.length);

export function begin(title, columns) {
  console.log(`\n### ${title}\n`);
  row(["Workload", ...columns]);
  console.log(`|---|${"--:|".repeat(columns.length)}`);
}

export function timeCell({ absent, unoffered, fault, differs, ms }) {
  if (absent) return "not installed";
  if (fault) return "failed";
  return unoffered ? "" : `${differs ? "≈" : ""}${figure(ms)}`;
}

export function summarize(what, ratios, worstOf) {
  const known = ratios.filter(Number.isFinite);
  if (known.length === 0) return console.log(`\n${what}: nothing could be compared.`);
  const [mean, worst] = [geometricMean(known), worstOf(...known)].map(ratio);
  console.log(`\n${what}, on ${known.length} of ${ratios.length} workloads: geometric mean ${mean}, worst ${worst}.`);
}

const comparison = (title, target, peers, ownSize) => ({
  takes: (name) => !WORKLOADS[name].floor,
  print(names, { size = ownSize, against = peers, rounds }) {
    const engines = [`calotype:${target}`, ...against];
    begin(`${title} (${size}, ms)`, [...engines, "Speed-up"]);
    const speedUps = names.map((name) => {
      const results = race(engines, name, size, rounds);
      const [ours, ...theirs] = results;
      const speedUp = Math.min(...theirs.flatMap(({ ms }) => ms ?? [])) / ours.ms;
      row([name, ...results.map(timeCell), ratio(speedUp)]);
      return speedUp;
    });
    summarize("Speed-up over the fastest peer", speedUps, Math.min);
  },
});

function printFloors(names, { size = "large", rounds }) {
  buildMachineProbe();
  begin(
    `Other programs against their floors (${size}, ms)`,
    OURS.flatMap((engine) => [engine, "Floor", "Ratio"]),
  );
  const ratios = names.map((name) => {
    const floors = floorsOf(name, size);
    const results = race(OURS, name, size, rounds);
    const over = TARGETS.map((target, index) => results[index].ms / floors[target]);
    row([name, ...TARGETS.flatMap((target, i) => [timeCell(results[i]), figure(floors[target]), ratio(over[i])])]);
    return over;
  });
  for (const [index, engine] of OURS.entries()) {
    const own = ratios.map((each) => each[index]);
    summarize(`Time over floor for ${engine}`, own, Math.max);
  }
}

/** In three fresh processes: to wasm, to native with an empty cache, and to native again. */
function compileTimes(name) {
  const folder = mkdtempSync(join(tmpdir(), "calotype-bench-"));
  const times = ["wasm", "native", "native"].map((target) => {
    const { fault, compileMs } = measure(`calotype:${target}`, name, "tiny", "check", { CALOTYPE_CACHE: folder });
    return fault ? Number.NaN : compileMs;
  });
  rmSync(folder, { recursive: true });
  return times;
}

function printCompileTimes(names, { rounds }) {
  begin("Compile times (ms)", ["wasm", "native", "native, cached"]);
  for (const name of names) {
    const tries = Array.from({ length: rounds }, () => compileTimes(name));
    const best = tries[0].map((_, column) => Math.min(...tries.map((times) => times[column])));
    row([name, ...best.map((ms) => (Number.isNaN(ms) ? "failed" : Math.round(ms)))]);
  }
}

export const TABLES = {
  halide: comparison("Native against hand-tuned Halide", "native", ["halide:hand"], "large"),
  "halide-small": comparison("Native against hand-tuned Halide", "native", ["halide:hand"], "small"),
  native: comparison("Native against native libraries", "native", ["opencv", "libyuv", "blas"], "large"),
  wasm: comparison("WebAssembly against WebAssembly libraries", "wasm", ["opencvjs", "wasmvips", "tfjs"], "large"),
  floors: { takes: (name) => Boolean(WORKLOADS[name].floor), print: printFloors },
  compile: { takes: () => true, print: printCompileTimes },
};
