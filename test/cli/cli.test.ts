import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import sharp from "sharp";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { buildPackage, root } from "./installation.ts";

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
let installed = "";
let folder = "";
beforeAll(() => {
  installed = buildPackage();
});
afterAll(() => rmSync(installed, { recursive: true }));
afterEach(() => rmSync(folder, { recursive: true }));
beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), "calotype-"));
  writeProgram("add.js", ADD);
  await writeRow("in.png", 3, [10, 20, 30, 40, 50, 250]);
});

const ADD = `export default pipeline({ src: image(u8, 3), by: scalar(u8, 1) }, ({ src, by }) =>
  toImage(u8, [src.width, src.height, 3], (x, y, c) => src(x, y, c) + by));`;

function writeProgram(name, body) {
  const imports = 'import { compile, f32, image, pipeline, range, scalar, sum, toArray, toImage, u8 } from "calotype";';
  writeFileSync(join(folder, name), `"use calotype";\n${imports}\n${body}\n`);
}

function writeRow(name, channels, values) {
  const raw = { width: values.length / channels, height: 1, channels };
  return sharp(Buffer.from(values), { raw }).toFile(join(folder, name));
}

const samplesOf = async (name) => [...(await sharp(join(folder, name)).raw().toBuffer())];
const node = (args, env = {}) =>
  spawnSync(process.execPath, args, {
    cwd: folder,
    encoding: "utf8",
    timeout: 50_000,
    env: { ...process.env, ...env },
  });
const calotype = (...args) => node([join(installed, manifest.bin.calotype), ...args]);
const QUIET_SUCCESS = { status: 0, stderr: "" };

describe("run", () => {
  test.each(["auto", "interpreter"])("filters a file on %s, with no package installed beside it", async (target) => {
    expect(calotype("run", "add.js", "in.png", "by=9", "-o", "out.png", "--target", target)).toMatchObject(
      QUIET_SUCCESS,
    );
    expect(await samplesOf("out.png")).toEqual([19, 29, 39, 49, 59, 255]);
  });

  test("takes TypeScript, in a CommonJS package too", async () => {
    writeFileSync(join(folder, "package.json"), '{ "type": "commonjs" }');
    writeProgram("typed.ts", `const unused: number = 1;\n${ADD}`);
    for (const file of ["typed.ts", "add.js"]) {
      expect(calotype("run", file, "in.png", "-o", "out.png")).toMatchObject(QUIET_SUCCESS);
      expect(await samplesOf("out.png")).toEqual([11, 21, 31, 41, 51, 251]);
    }
  });

  test("converts several images to their declared types", async () => {
    writeProgram(
      "mask.js",
      `export default pipeline({ src: image(u8, 3), mask: image(f32) }, ({ src, mask }) =>
        toImage(u8, [src.width, src.height, 3], (x, y, c) => src(x, y, c) * mask(x, y)));`,
    );
    await writeRow("mask.png", 1, [255, 51]);
    expect(calotype("run", "mask.js", "in.png", "mask=mask.png", "-o", "out.png")).toMatchObject(QUIET_SUCCESS);
    expect(await samplesOf("out.png")).toEqual([10, 20, 30, 8, 10, 50]);
  });

  test("carries alpha around a pipeline that has none, or warns", async () => {
    await writeRow("clear.png", 4, [1, 2, 3, 0, 4, 5, 6, 128]);
    expect(calotype("run", "add.js", "clear.png", "-o", "out.png")).toMatchObject(QUIET_SUCCESS);
    expect(await samplesOf("out.png")).toEqual([2, 3, 4, 0, 5, 6, 7, 128]);
    writeProgram("crop.js", ADD.replace("src.width", "1"));
    expect(calotype("run", "crop.js", "clear.png", "-o", "out.png")).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("transparency is lost"),
    });
  });

  test("runs the README's filter", async () => {
    const filter = join(root, "docs/demo/ink.ts");
    expect(readFileSync(join(root, "README.md"), "utf8")).toContain(readFileSync(filter, "utf8"));
    await writeRow("step.png", 1, [100, 100, 120]);
    expect(calotype("run", filter, "step.png", "-o", "out.png")).toMatchObject(QUIET_SUCCESS);
    expect(await samplesOf("out.png")).toEqual([155, 155, 155, 95, 95, 95, 108, 108, 108]);
  });

  const PROGRAMS = {
    "syntax.js": "export default pipeline(;",
    "throws.js": 'throw new Error("no luck");',
    "body.js": "export default pipeline({}, () => missing());",
    "imports.js": 'import "./nowhere.js";',
    "plain.js": "export default 3;",
    "array.js": "export default pipeline({}, () => toArray(f32, [2], (i) => i));",
    "halves.js": ADD.replace("src(x,", "src(x / 2,"),
  };

  test.each([
    ["nowhere.js in.png", "nowhere.js"],
    ["in.png add.js", "no module in.png"],
    ["syntax.js in.png", "syntax.js:3"],
    ["throws.js in.png", "no luck"],
    ["body.js", "missing is not defined"],
    ["imports.js in.png", "nowhere.js"],
    ["plain.js in.png", "[not-a-pipeline]"],
    ["array.js", "[not-a-picture]"],
    ["halves.js in.png", "halves.js:4"],
    ["add.js", "[missing-argument]"],
    ["add.js add.js", "[unreadable-file]"],
    ["add.js in.png by=256", "[bad-scalar]"],
    ["add.js in.png --target opencl", "[unavailable-target]"],
    ["add.js in.png -o nowhere/out.png", "[unwritable-file]"],
    ["add.js in.png --fast", "unknown option"],
  ])("refuses `%s` briefly, and leaves the output as it was", (line, text) => {
    for (const [name, body] of Object.entries(PROGRAMS)) writeProgram(name, body);
    writeFileSync(join(folder, "out.png"), "old");
    const before = readdirSync(folder);
    const { status, stdout, stderr } = calotype("run", "-o", "out.png", ...line.split(" "));
    expect({ status, stdout, stderr }).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining(text) });
    expect(stderr.trim().split("\n").length).toBeLessThanOrEqual(3);
    expect(readdirSync(folder)).toEqual(before);
    expect(readFileSync(join(folder, "out.png"), "utf8")).toBe("old");
  });
});

test("explain prints the loop nest", () => {
  expect(calotype("explain", "add.js")).toMatchObject({ ...QUIET_SUCCESS, stdout: expect.stringMatching(/\bfor\b/) });
});

test("--version and --help answer", () => {
  expect(calotype("--version")).toMatchObject({ ...QUIET_SUCCESS, stdout: `${manifest.version}\n` });
  expect(calotype("run", "--help")).toMatchObject({ ...QUIET_SUCCESS, stdout: expect.stringContaining("--output") });
});

test("as a dependency, a long call keeps the process alive, idle workers do not, and none runs preloads", () => {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(installed, join(folder, "node_modules", "calotype"), "junction");
  writeFileSync(join(folder, "preload.cjs"), 'if (require("node:worker_threads").workerData?.shared) process.exit(9);');
  writeProgram(
    "slow.mjs",
    `export default pipeline({ n: scalar(f32) }, ({ n }) =>
      toImage(f32, [4000, 4000], (x, y) => Math.sin(n * x * y) + Math.exp(n * (x + y))));`,
  );
  const script = `import { compile } from "calotype";
    const run = await compile((await import("./slow.mjs")).default);
    run({ n: 0 }).then(({ data }) => console.log(data.at(-1)));
    setImmediate(() => console.log("free"));`;
  const args = ["--import", "calotype/register", "--input-type=module", "--eval", script];
  expect(node(args, { NODE_OPTIONS: "--require ./preload.cjs" })).toMatchObject({
    ...QUIET_SUCCESS,
    stdout: "free\n1\n",
  });
});
