import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  admit,
  LLVM_RELEASES,
  NATIVE_PLATFORMS,
  OLDEST_LLVM,
  platformSupport,
  TARGET_SUPPORT,
} from "../../src/base/support.ts";
import { collectWarnings, refusal } from "./scratch.ts";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test.each([
  [{ state: "tested" }, []],
  [{ state: "untested" }, ["Widget 1 is untested with calotype, but is expected to work."]],
  [
    { state: "deprecated", successor: "Widget 2", removedIn: "0.9" },
    ["Widget 1 is deprecated, and calotype 0.9 removes it. Move to Widget 2."],
  ],
])("what is %j works, and warns at most once", (support, expected) => {
  const warnings = collectWarnings();
  admit("Widget 1", support, "");
  admit("Widget 1", support, "");
  expect(warnings).toEqual(expected);
});

test.each(["darwin-arm64", "win32-x64", "linux-riscv64"])("%s is unsupported, which is an error", (platform) => {
  expect(() => admit(platform, platformSupport(platform), "Use wasm.")).toThrow(
    refusal("unavailable-target", /is unsupported: .*need Linux.*\n {2}Use wasm\./),
  );
});

test("nothing deprecated has outlived the release that removes it", () => {
  const { version } = JSON.parse(read("package.json"));
  const all = [...Object.values({ ...TARGET_SUPPORT, ...NATIVE_PLATFORMS }), ...LLVM_RELEASES.map((r) => r.support)];
  const isDue = ({ removedIn }) => removedIn?.localeCompare(version, "en", { numeric: true }) <= 0;
  expect(all.filter(isDue)).toEqual([]);
});

test("docs/targets.md shows the support table", () => {
  const row = (...cells) => `| ${cells.join(" | ")} |`;
  const state = ({ state, successor, removedIn }) =>
    state === "deprecated" ? `deprecated for ${successor}; removed in ${removedIn}` : state;
  const rows = [
    ...Object.entries(TARGET_SUPPORT).map(([name, support]) => row(`Target \`${name}\``, state(support))),
    ...Object.entries(NATIVE_PLATFORMS).map(([name, support]) => row(`\`native\` on ${name}`, state(support))),
    row("`native` on any other platform", state(platformSupport("other"))),
    row(`LLVM ${OLDEST_LLVM - 1} and older`, "unsupported"),
    ...LLVM_RELEASES.map(({ major, support, source }) => row(`LLVM ${major}, from ${source}`, state(support))),
    row("Any other LLVM", "untested"),
  ];
  const page = read("docs/targets.md").replace(/ +\|/g, " |");
  expect(/\| What \| State \|\n.*\n((?:\|.*\n)+)/.exec(page)[1]).toBe(`${rows.join("\n")}\n`);
});
