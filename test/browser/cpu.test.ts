import { compile } from "calotype";
import { describe, expect, test } from "vitest";
import gaussian from "../../examples/gaussian.ts";
import mandelbrot from "../../examples/mandelbrot.ts";
import { noBrowser } from "./chromium.ts";
import { inBrowser } from "./page.ts";

describe.skipIf(noBrowser)("in Chromium, built by Vite", { timeout: 120_000 }, () => {
  const call = inBrowser(new URL("cpu.page.js", import.meta.url), { isBundled: true });

  test("auto takes wasm, which gives what it gives in Node", async () => {
    const src = { data: Uint8Array.from({ length: 67 * 9 * 4 }, (_, at) => at * at), width: 67, height: 9 };
    const expected = await (await compile(gaussian, { target: "wasm" }))({ src });
    expect(await call("blur", src)).toEqual({ target: "wasm", results: [expected, expected] });
  });

  test("a long call goes to workers if the page is isolated, and otherwise stays", async () => {
    const args = { width: 600, height: 400, limit: 255 };
    const result = await (await compile(mandelbrot, { target: "wasm" }))(args);
    expect(await call.isolated("longCall", args)).toEqual({ wasFree: true, result });
    expect(await call("longCall", args)).toEqual({ wasFree: false, result });
  });

  test("native is refused", async () => {
    expect(await call("refusalOf", "native")).toEqual({
      code: "unavailable-target",
      message: expect.stringContaining("needs Node"),
    });
  });
});
