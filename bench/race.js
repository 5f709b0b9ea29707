// Times engines in processes of their own, and remembers what went wrong.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const MEASURE = fileURLToPath(new URL("measure.js", import.meta.url));

/** One line for each wrong result and each peer that is not installed. */
export const problems = new Set();

export function measure(engine, name, size, mode, variables = {}) {
  const command = ["--max-old-space-size=8192", MEASURE, engine, name, size, mode];
  const options = { encoding: "utf8", timeout: 900_000, env: { ...process.env, ...variables } };
  const { stdout, stderr, status, signal } = spawnSync(process.execPath, command, options);
  const lastLine = (text) => text.trim().split("\n").at(-1);
  const result =
    status === 0 ? JSON.parse(lastLine(stdout)) : { fault: `ended with ${signal ?? status}: ${lastLine(stderr)}` };
  if (result.absent) problems.add(`${engine} is not installed: run \`npm run bench:setup\`.`);
  if (result.fault) problems.add(`${engine} on ${name} (${size}): ${result.fault}`);
  return result;
}

/** Takes the engines in turn, round after round, and keeps each one's best median. A failure has no `ms`. */
export function race(engines, name, size, rounds) {
  const best = [];
  for (let round = 0; round < rounds; round++) {
    for (const [index, engine] of engines.entries()) {
      if (round > 0 && best[index].ms === undefined) continue;
      const result = measure(engine, name, size, "time");
      if (result.fault) best[index] = { fault: result.fault };
      else if (round === 0 || result.ms < best[index].ms) best[index] = result;
    }
  }
  return best;
}
