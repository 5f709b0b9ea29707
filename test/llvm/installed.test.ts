import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { buildPackage, root } from "../cli/installation.ts";
import { noNative } from "../support/native.ts";
import { hollowLibrary, scratchFolder, setVariable } from "./scratch.ts";

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });

const PROGRAM = `"use calotype";
import { readFileSync } from "node:fs";
import { compile, image, pipeline, toImage, u8 } from "calotype";
const double = pipeline({ src: image(u8) }, ({ src }) => toImage(u8, [src.width, 1], (x, y) => 2 * src(x, y)));
try {
  const run = await compile(double, { target: process.argv[2] });
  const { data } = await run({ src: { data: new Uint8Array([1, 200]), width: 2, height: 1 } });
  console.log(run.target, data.join());
  if (run.target === "native" && readFileSync("/proc/self/maps", "utf8").includes("libLLVM")) console.log("libLLVM");
} catch (error) {
  console.log(error.code, error.message);
}`;

let installed = "";
beforeAll(() => {
  installed = buildPackage();
  writeFileSync(join(installed, "program.js"), PROGRAM);
});
afterAll(() => rmSync(installed, { recursive: true }));
beforeEach(() => setVariable("CALOTYPE_CACHE", scratchFolder()));

function node(args, cwd = installed) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8", timeout: 50_000 });
  expect(status, stderr).toBe(0);
  return stdout.trim();
}

const run = (target, options = [], cwd = installed) =>
  node([...options, "--import", "calotype/register", "program.js", target], cwd);
const targets = (cwd = installed) => node(["dist/cli/main.js", "targets"], cwd);

function copyWithout(...packages) {
  const folder = scratchFolder();
  for (const name of ["dist", "package.json", "program.js"]) {
    cpSync(join(installed, name), join(folder, name), { recursive: true });
  }
  mkdirSync(join(folder, "node_modules"));
  for (const name of readdirSync(join(root, "node_modules")).filter((name) => !packages.includes(name))) {
    symlinkSync(join(root, "node_modules", name), join(folder, "node_modules", name), "junction");
  }
  return folder;
}

function expectOnlyWasm(reason, cwd = installed) {
  expect(run("auto", [], cwd)).toBe("wasm 2,255");
  expect(run("native", [], cwd)).toMatch(new RegExp(`^unavailable-target .*${reason}`));
  expect(targets(cwd)).toMatch(new RegExp(`^native +unavailable .*${reason}[^]*^wasm +tested[^]*auto takes wasm`, "m"));
}

describe.skipIf(noNative)("the installed package", () => {
  test("lists every target, and takes native", () => {
    expect(targets()).toMatch(/^native +\w+ +LLVM \d+, [\s\S]*^opencl +unsupported[\s\S]*auto takes native/m);
    expect(run("auto")).toBe("native 2,255");
  });

  test("starts warm with no compiling process", () => {
    const noChildren = ["--import", "data:text/javascript,process.execPath='/absent'"];
    expect(run("native", noChildren)).toMatch(/^unavailable-target/);
    expect(run("native")).toBe("native 2,255");
    expect(run("native", noChildren)).toBe("native 2,255");
  });

  test("takes no objects from a build with other code", () => {
    const entries = () => readdirSync(join(process.env.CALOTYPE_CACHE, "objects")).length;
    const folder = copyWithout();
    cpSync(join(root, "src"), join(folder, "src"), { recursive: true });
    const counts = ["", "", "globalThis.isChanged = true;"].map((change) => {
      appendFileSync(join(folder, "src/emit/wasm/encoder.ts"), change);
      node([join(root, "scripts/bundle.js")], folder);
      expect(run("native", [], folder)).toBe("native 2,255");
      return entries();
    });
    expect(counts).toEqual([counts[0], counts[0], 2 * counts[0]]);
  });

  test("falls back to wasm without libLLVM", () => {
    setVariable("CALOTYPE_LLVM", "98");
    expectOnlyWasm("LLVM 98, which is not installed");
  });

  test("falls back to wasm when libLLVM does not load", () => {
    setVariable("CALOTYPE_LLVM", join(scratchFolder(), "libLLVM.so.19.1"));
    writeFileSync(process.env.CALOTYPE_LLVM, hollowLibrary());
    expectOnlyWasm("could not be run");
  });

  test("falls back to wasm without koffi", () => expectOnlyWasm("koffi", copyWithout("koffi")));
});

test.each(["darwin", "win32"])("native is refused on %s, where auto takes wasm", (platform) => {
  const pretend = `Object.defineProperty(process, "platform", { value: "${platform}" });`;
  const name = `${platform}.js`;
  writeFileSync(join(installed, name), PROGRAM.replace("try {", `${pretend}\ntry {`));
  const runThere = (target) => node(["--import", "calotype/register", name, target]);
  expect(runThere("auto")).toBe("wasm 2,255");
  expect(runThere("native")).toMatch(/^unavailable-target .* is unsupported: .*need Linux/);
});
