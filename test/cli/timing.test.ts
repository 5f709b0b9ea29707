import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { GPU_TARGETS } from "../support/gpu.ts";
import { buildPackage, root } from "./installation.ts";

vi.setConfig({ testTimeout: 120_000, hookTimeout: 60_000 });

let folder = "";
beforeAll(() => {
  folder = buildPackage();
});
afterAll(() => rmSync(folder, { recursive: true }));

const example = (name) => join(root, "examples", `${name}.ts`);
const FIRST = join(root, "test/tune/version-1.schedule.json");
const BRIEFLY = ["--seconds", "0.2"];
const calotype = (...args) =>
  spawnSync(process.execPath, [join(folder, "dist/cli/main.js"), ...args], { cwd: folder, encoding: "utf8" });

function outputOf(...args) {
  const { status, stdout, stderr } = calotype(...args);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

test.each([
  ["blur", "40x30", "40×30"],
  ["nv12_to_rgba", "41x31", "41×31"],
  ["matmul", "m=3,k=4,n=5", "3×5"],
])("bench makes up the inputs of %s", (name, size, result) => {
  const output = outputOf("bench", example(name), "--size", size, "--target", "wasm", ...BRIEFLY);
  expect(output).toMatch(new RegExp(`wasm, automatic schedule\nResult +${result}\n[^]*Median +[\\d.]+ ms`));
});

test.each(["auto", "wasm"])("profile finds time and memory by stage on %s", (target) => {
  const output = outputOf(
    "profile",
    example("equalize"),
    "--size",
    "2000x1000",
    "--target",
    target,
    "--seconds",
    "0.5",
  );
  expect(output).toMatch(/^output +(?!0 ms)[\d.]+ ms +[\d.]+%$/m);
  expect(output).toMatch(/^curve .*% +256 B$/m);
});

test.each(GPU_TARGETS)("profile finds time by kernel on %s", (target) => {
  // Dawn prints warnings of its own.
  const { stdout } = calotype("profile", example("equalize"), "--size", "200x100", "--target", target, ...BRIEFLY);
  expect(stdout).toMatch(/^output_\w+ +[\d.]+ ms +[\d.]+%$/m);
});

test("tune saves a schedule that run and bench take", async () => {
  const raw = { width: 64, height: 48, channels: 1 };
  await sharp(Buffer.from(Array.from({ length: 64 * 48 }, (_, i) => i * i)), { raw }).toFile(join(folder, "in.png"));
  const common = [example("blur"), "in.png"];
  expect(outputOf("tune", ...common, "--seconds", "3", "-o", "s.json")).toContain("Saved s.json");
  expect(outputOf("bench", ...common, "--schedule", "s.json", ...BRIEFLY)).toContain("saved schedule");
  outputOf("run", ...common, "-o", "a.png");
  outputOf("run", ...common, "--schedule", "s.json", "-o", "b.png");
  expect(readFileSync(join(folder, "b.png"))).toEqual(readFileSync(join(folder, "a.png")));
});

test("explain prints a saved schedule", () => {
  expect(outputOf("explain", example("blur"), "--schedule", FIRST)).toContain("fuse i1 and i0 into both");
});

test.each([
  ["missing-argument", "bench"],
  ["bad-option", "bench", "--size", "big"],
  ["bad-size", "bench", "--size", "0x4"],
  ["bad-option", "profile", "--size", "4x4", "--seconds", "0"],
  ["unreadable-file", "bench", "--size", "4x4", "--schedule", "none.json"],
  ["bad-schedule", "bench", "--size", "4x4", "--schedule", "package.json"],
  ["unwritable-file", "tune", "--size", "4x4", "-o", "none/s.json"],
])("%s from %s, case %#", (code, command, ...rest) => {
  expect(calotype(command, example("blur"), ...rest)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`[${code}]`),
  });
});
