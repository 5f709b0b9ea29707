import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { build as bundle } from "rolldown";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { cached, cachedSync } from "../../src/llvm/cache.ts";
import { cacheFolder, MOST_BYTES, readEntry, writeEntry } from "../../src/llvm/store.ts";
import { noNative } from "../support/native.ts";
import { collectWarnings, hollowLibrary, scratchFolder, setVariable } from "./scratch.ts";

const BUILT = { object: new Uint8Array([1, 2, 3]), metadata: { name: "é", sizes: [4] } };

/** Whether a look-up had to build. It must give the right thing either way. */
function builds(...key) {
  const build = vi.fn(() => BUILT);
  expect(cachedSync(key, build)).toEqual(BUILT);
  return build.mock.calls.length > 0;
}

const files = () => fs.readdirSync(cacheFolder()).map((name) => join(cacheFolder(), name));

describe.skipIf(noNative)("the cache", () => {
  beforeEach(() => setVariable("CALOTYPE_CACHE", scratchFolder()));

  test("builds once for each key, and only its user may look", async () => {
    expect(await cached(["a", "b"], async () => BUILT)).toEqual(BUILT);
    expect([builds("a", "b"), builds("ab"), builds("ab")]).toEqual([false, true, false]);
    expect([cacheFolder(), ...files()].map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
  });

  test("keeps nothing of a build that fails", async () => {
    await expect(cached(["a"], () => Promise.reject(new Error("no")))).rejects.toThrow("no");
    expect(builds("a")).toBe(true);
  });

  test("tells LLVMs apart", () => {
    builds("a");
    const path = join(scratchFolder(), "libLLVM.so.19.1");
    fs.writeFileSync(path, hollowLibrary());
    setVariable("CALOTYPE_LLVM", path);
    expect([builds("a"), builds("a")]).toEqual([true, false]);
  });

  test.runIf(process.arch === "x64")("tells processors apart", () => {
    const buildsAt = (level) => {
      setVariable("CALOTYPE_CPU", level);
      return builds("a");
    };
    expect(["avx2", "sse4.1", "avx2"].map(buildsAt)).toEqual([true, true, false]);
  });

  test.each([
    ["empty", (path) => fs.truncateSync(path, 0)],
    ["cut short", (path) => fs.truncateSync(path, fs.statSync(path).size - 1)],
    ["altered", (path) => fs.writeFileSync(path, fs.readFileSync(path).with(-1, 9))],
    ["writable by others", (path) => fs.chmodSync(path, 0o666)],
    [
      "another key's",
      (path) => {
        cachedSync(["b"], () => ({ object: new Uint8Array(1), metadata: 0 }));
        fs.renameSync(
          files().find((other) => other !== path),
          path,
        );
      },
    ],
  ])("replaces an entry that is %s", (_, damage) => {
    builds("a");
    damage(files()[0]);
    expect([builds("a"), builds("a")]).toEqual([true, false]);
  });

  test.runIf(process.geteuid?.() === 0)("replaces an entry that another user owns", () => {
    builds("a");
    fs.chownSync(files()[0], 1, 1);
    expect([builds("a"), builds("a")]).toEqual([true, false]);
  });

  test.each([
    ["cannot be made", /EEXIST|ENOTDIR/, () => fs.writeFileSync(cacheFolder(), "")],
    [
      "is open to others",
      /another user/,
      () => {
        fs.mkdirSync(cacheFolder());
        fs.chmodSync(cacheFolder(), 0o777);
      },
    ],
  ])("warns once and goes on when its folder %s", (_, reason, spoil) => {
    const warnings = collectWarnings();
    spoil();
    expect([builds("a"), builds("a")]).toEqual([true, true]);
    expect(warnings).toEqual([expect.stringMatching(reason)]);
  });

  test("drops what was used longest ago, abandoned drafts included, and nobody else's files", () => {
    builds("used");
    const [used] = files();
    const [draft, foreign] = [`${used}.${crypto.randomUUID()}`, join(cacheFolder(), "notes.txt")];
    for (const [path, time] of [
      [foreign, 1],
      [draft, 3],
    ]) {
      fs.writeFileSync(path, "");
      fs.truncateSync(path, MOST_BYTES);
      fs.utimesSync(path, time, time);
    }
    fs.utimesSync(used, 2, 2);
    expect([builds("used"), builds("new")]).toEqual([false, true]);
    expect([used, draft, foreign].map(fs.existsSync)).toEqual([true, false, true]);
  });

  test("can be moved or turned off", () => {
    setVariable("CALOTYPE_CACHE", "off");
    expect([builds("a"), builds("a"), cacheFolder()]).toEqual([true, true, undefined]);
    setVariable("CALOTYPE_CACHE", "");
    setVariable("XDG_CACHE_HOME", "/elsewhere");
    expect(cacheFolder()).toBe("/elsewhere/calotype/objects");
  });

  test("readers see whole entries while others write, and after writers are killed", async () => {
    const { output } = await bundle({ input: "src/llvm/store.ts", platform: "node", write: false });
    const store = `data:text/javascript;base64,${Buffer.from(output[0].code).toString("base64")}`;
    const key = "0".repeat(64);
    const entries = [0, 1, 2].map((fill) => Buffer.alloc(2 ** 18 + fill, fill));
    writeEntry(key, entries[0]);
    const script = `import(process.argv[1]).then(({ writeEntry }) => {
      const fill = Number(process.argv[2]);
      for (;;) writeEntry("${key}", Buffer.alloc(2 ** 18 + fill, fill));
    })`;
    const writers = [1, 2].map((fill) => spawn(process.execPath, ["-e", script, store, String(fill)]));
    const read = (found = readEntry(key)) => entries.findIndex((entry) => found?.equals(entry));
    const seen = [];
    try {
      while (!(seen.includes(1) && seen.includes(2) && seen.length > 200)) {
        seen.push(read());
        await setImmediate();
      }
    } finally {
      for (const writer of writers) writer.kill("SIGKILL");
    }
    await Promise.all(writers.map((writer) => once(writer, "exit")));
    expect([...seen, read()]).not.toContain(-1);
  }, 60_000);
});
