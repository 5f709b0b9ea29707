import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { chooseLibrary, usualFolders } from "../../src/llvm/find.ts";
import { collectWarnings, hollowLibrary, refusal, scratchFolder } from "./scratch.ts";

const MULTIARCH = `usr/lib/${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu`;

function machineWith(...paths) {
  const root = realpathSync(scratchFolder());
  const add = (path, bytes = hollowLibrary()) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), bytes);
  };
  for (const path of paths) add(path);
  const env = { HOME: `${root}/home/me`, CONDA_PREFIX: `${root}/env`, HOMEBREW_PREFIX: `${root}/brew` };
  return { root, add, choose: (setting = "") => chooseLibrary(setting, usualFolders(root, env)) };
}

describe.skipIf(process.platform === "win32")("finding libLLVM", () => {
  test.each([
    ["Debian's old name", `${MULTIARCH}/libLLVM-15.so.1`, 15],
    ["Debian's new name", `${MULTIARCH}/libLLVM.so.19.1`, 19],
    ["Debian's own folder", "usr/lib/llvm-16/lib/libLLVM-16.0.6.so", 16],
    ["Fedora", "usr/lib64/libLLVM.so.21.1", 21],
    ["Fedora's older majors", "usr/lib64/llvm19/lib64/libLLVM.so.19.1", 19],
    ["Homebrew", "home/linuxbrew/.linuxbrew/opt/llvm/lib/libLLVM.so.22.1", 22],
    ["Homebrew in another prefix", "brew/opt/llvm@20/lib/libLLVM.so.20.1", 20],
    ["an active conda environment", "env/lib/libLLVM.so.20.1", 20],
    ["conda's base", "home/me/miniforge3/lib/libLLVM-15.so", 15],
  ])("%s", (_, path, major) => {
    const { root, choose } = machineWith(path);
    expect(choose()).toMatchObject({ path: join(root, path), major });
  });

  test("the newest tested major wins, unless another is named", () => {
    const { choose } = machineWith(...[14, 15, 19, 90].map((major) => `usr/lib/libLLVM-${major}.so`));
    expect([choose().major, choose("15").major]).toEqual([19, 15]);
    expect(() => choose("16")).toThrow(refusal("unavailable-target", /LLVM 16.*are 14, 15, 19, 90\.\n.*install.*16/));
  });

  test.each([17, 99])("LLVM %i is untested, so it is taken with one warning", (major) => {
    const warnings = collectWarnings();
    const { choose } = machineWith(`usr/lib/libLLVM.so.${major}.1`);
    expect([choose().major, choose().major]).toEqual([major, major]);
    expect(warnings).toEqual([expect.stringContaining(`LLVM ${major} is untested`)]);
  });

  test("LLVM 14 is refused", () => {
    const { choose } = machineWith("usr/lib/libLLVM-14.so.1");
    expect(choose).toThrow(refusal("unavailable-target", /LLVM 14 is unsupported.*\n.*Install it with/));
  });

  test("broken links, other files and other processors' libraries are passed over", () => {
    const { root, add, choose } = machineWith("usr/lib/libLLVM-22-rust-1.95.0.so", "usr/lib/libLLVM-22.a");
    add("usr/lib/libLLVM-20.so", hollowLibrary(3));
    add("usr/lib/libLLVM-21.so", "INPUT(libLLVM.so.21.1)");
    symlinkSync("gone", join(root, "usr/lib/libLLVM-19.so"));
    expect(choose).toThrow(refusal("unavailable-target", /not installed.*\n.*Install it with/));
  });

  test("a path is followed to the name that tells its major", () => {
    const { root, add, choose } = machineWith("mine/libLLVM.so.20.1", "usr/lib/libLLVM.so.22.1");
    symlinkSync("libLLVM.so.20.1", join(root, "mine/libLLVM.so"));
    const before = choose(join(root, "mine/libLLVM.so"));
    expect(before.major).toBe(20);
    add("mine/libLLVM.so.20.1", Buffer.concat([hollowLibrary(), Buffer.from("patched")]));
    expect(choose(join(root, "mine/libLLVM.so")).stamp).not.toBe(before.stamp);
    expect(() => choose(join(root, "mine"))).toThrow(refusal("unavailable-target", /is no libLLVM/));
    expect(() => choose("nineteen")).toThrow(refusal("unavailable-target", /"nineteen", which does not exist/));
  });

  test("no folder depends on the working directory", () => {
    const folders = usualFolders("/", { LD_LIBRARY_PATH: ":.:lib:/mine", CONDA_PREFIX: "env", HOME: "" });
    expect(folders.filter((folder) => !folder.startsWith("/"))).toEqual([]);
    expect(folders[0]).toBe("/mine");
  });
});
