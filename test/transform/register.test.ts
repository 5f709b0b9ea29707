import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buildPackage } from "../cli/installation.ts";

const app = mkdtempSync(join(tmpdir(), "calotype app-"));
let built = "";

beforeAll(async () => {
  built = await buildPackage();
  mkdirSync(join(app, "node_modules"));
  symlinkSync(built, join(app, "node_modules", "calotype"), "junction");
  writeFileSync(join(app, "package.json"), "{}");
}, 120_000);

afterAll(() => {
  for (const folder of [app, built]) rmSync(folder, { recursive: true });
});

/** Writes the files, and runs the first. */
function node(files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(app, name), text);
  return spawnSync(process.execPath, ["--import", "calotype/register", Object.keys(files)[0]], {
    cwd: app,
    encoding: "utf8",
  });
}

const main = (define: string, directive = '"use calotype";') => `${directive}
import { compile, pipeline, toArray, u8 } from "calotype";
import { Step, scaled } from "./helpers.js";
const made = pipeline({}, () => toArray(u8, [3],
  ${define}));
console.log((await (await compile(made, { target: "interpreter" }))({})).data.join());`;

const helpers = {
  "helpers.ts":
    'export enum Step { Big = 10 }\nexport function scaled(n: number): number { "use calotype"; return n > 0 ? n * Step.Big : 1; }',
};

test.each(["main.js", "main.mjs", "main.ts", "main.mts"])(
  "%s runs in a folder that is not marked as modules",
  (name) => {
    const text = main("scaled");
    const { stdout, stderr } = node({
      [name]: name.endsWith("js") ? text.replace("helpers.js", "helpers.ts") : text,
      ...helpers,
    });
    expect({ stdout, stderr }).toEqual({ stdout: "1,10,20\n", stderr: "" });
  },
  60_000,
);

test.each([
  ["a refusal", main("(i: number) => [1, 2][i / 2]"), /whole number.*\n.*main\.ts:5:25, in stage output/],
  ["a stack trace", main("() => { throw new Error('mine'); }"), /Error: mine\n\s+at .*main\.ts:5:/],
  ["a forgotten directive", main("scaled", ""), /was not transformed.*\n.*app-\w+.main\.ts:4:/],
])(
  "%s points at the user's line",
  (_, text, expected) => {
    expect(node({ "main.ts": text, ...helpers }).stderr).toMatch(expected);
  },
  60_000,
);
