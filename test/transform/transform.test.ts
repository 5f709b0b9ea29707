import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { expect, test } from "vitest";
import { isTransformed } from "../../src/trace/functions.ts";
import { inSession } from "../../src/trace/session.ts";
import { transform } from "../../src/transform/transform.ts";
import { bothWays, refusalOf, resultOf } from "../language/support.ts";

const { transformed, plain } = await bothWays(new URL("ordinary.js", import.meta.url));

test.each(Object.keys(plain))("ordinary JavaScript keeps its meaning: %s", async (name) => {
  expect([isTransformed(transformed[name]), isTransformed(plain[name])]).toEqual([true, false]);
  const expected = await plain[name]();
  expect(await transformed[name]()).toEqual(expected);
  expect(await inSession(transformed[name])).toEqual(expected);
});

test("a directive covers only its own function, wherever that stands", () => {
  const result = resultOf(`
    function declared() { 'use calotype'; return () => 1 }
    const object = { method() { "use calotype" }, other() {} }
    class Holder { static method() { "use calotype" } other() {} }
    const result = [declared, declared(), () => { "use calotype" }, object.method, Holder.method, object.other, Holder.prototype.other, () => 1]`);
  expect(result.map(isTransformed)).toEqual([true, true, true, true, true, false, false, false]);
});

test("JavaScript with no directive is left alone, and so is the transform's own output", () => {
  expect(transform('let a; "use calotype"; a + 1', "a.js")).toBeUndefined();
  expect(transform(transform('"use calotype"; export const f = (a) => a + 1', "a.js").code, "a.js")).toBeUndefined();
});

test("missing semicolons and names like the generated ones do no harm", () => {
  expect(resultOf('"use calotype"\nlet $c = 1, $cat = 2\n$c = 3\n$cat += $c\nconst result = [$c, $cat]')).toEqual([
    3, 5,
  ]);
});

test("TypeScript loses its types and keeps its enums", () => {
  const text = `"use calotype";
    import type { Func } from "calotype";
    enum Mode { Dark = 2, Light }
    class Box<T> { constructor(readonly held: T) {} }
    const result = [Mode.Light, Mode[2], new Box<number>(4 as number).held!] satisfies unknown[];`;
  expect(resultOf(text, "module.ts")).toEqual([3, "Dark", 4]);
});

test("the source map leads back to the user's line and column", () => {
  const { code, map } = transform('"use calotype";\ntype A = 1;\nconst n: number = 1 + marker;', "a.ts");
  const before = code.slice(0, code.indexOf("marker")).split("\n");
  const position = originalPositionFor(new TraceMap(map), { line: before.length, column: before.at(-1).length });
  expect(position).toMatchObject({ source: "a.ts", line: 3, column: 22 });
});

test.each([
  ["a.js", "const = 1;", "syntax-error"],
  ["a.ts", "const a: = 1;", "syntax-error"],
  ["a.js", 'eval("1");', "eval-in-transformed-code"],
])("%s: %s is refused at its line", (file, line, code) => {
  expect(refusalOf(() => transform(`"use calotype";\n\n${line}`, file))).toMatchObject({ code, file, line: 3 });
});
