import { describe, expect, test } from "vitest";
import { componentsOf, encoderOf, largestError, noisyFrame, paintedFrame, rgbOf } from "../video/reference.js";
import { noBrowser } from "./chromium.ts";
import { inBrowser } from "./page.ts";

const SRGB = { transfer: "iec61966-2-1", primaries: "bt709" };

function errorOf({ data, width, height }, rgbAt) {
  const result = { format: "RGBA", width, height, data: new Uint8Array(data) };
  return largestError(result, encoderOf(rgbAt, result));
}

/** Chroma is flat, so that it does not matter how a browser filters it. */
const ramp = (format) => paintedFrame(format, 16, 4, (name, x) => ({ y: 0.3 + x / 40, u: 0.45, v: 0.6 })[name]);

describe.skipIf(noBrowser)("VideoFrame in Chromium", { timeout: 120_000 }, () => {
  const call = inBrowser(new URL("video.page.js", import.meta.url));

  describe.each(["wasm", "webgpu"])("on %s", (target) => {
    test.each(["NV12", "I420", "I420P10", "BGRX"])(
      "%s is read from its planes, in its own colour space",
      async (format) => {
        const source = noisyFrame(format, 18, 6);
        const stated = format === "BGRX" ? {} : { colorSpace: { matrix: "smpte170m", fullRange: true, ...SRGB } };
        const result = await call("toRgba", { ...source, ...stated }, undefined, target);
        expect(
          errorOf(result, rgbOf({ ...source, colorSpace: { matrix: "bt601", fullRange: true } })),
        ).toBeLessThanOrEqual(1);
      },
    );

    test("only the visible part counts, and an untagged frame is BT.709", async () => {
      const source = noisyFrame("I420", 16, 8);
      const result = await call(
        "toRgba",
        { ...source, visibleRect: { x: 2, y: 2, width: 12, height: 4 } },
        "I420",
        target,
      );
      expect(result).toMatchObject({ width: 12, height: 4 });
      expect(errorOf(result, (x, y) => rgbOf(source)(x + 2, y + 2))).toBeLessThanOrEqual(1);
    });

    test("a pipeline that takes only RGBA has the browser convert, which on a GPU reads nothing back", async () => {
      const source = ramp("NV12");
      const result = await call(
        "toRgba",
        { ...source, colorSpace: { matrix: "bt709", fullRange: false, ...SRGB } },
        "RGBA",
        target,
      );
      expect(errorOf(result, rgbOf(source))).toBeLessThanOrEqual(3);
      expect(result.readBacks).toBe(target === "webgpu" ? 0 : 1);
    });

    test("a result becomes a VideoFrame with its planes, colours and timing", async () => {
      const source = noisyFrame("NV12", 6, 4);
      const colorSpace = { matrix: "bt2020-ncl", fullRange: false, transfer: "pq", primaries: "bt2020" };
      const result = await call("roundTrip", { ...source, colorSpace }, target);
      expect(result).toMatchObject({
        format: "I420",
        timestamp: 40,
        duration: 20,
        displayWidth: 6,
        displayHeight: 4,
        colorSpace,
      });
      const { components } = componentsOf(source);
      expect(largestError({ ...source, ...result }, (name, x, y) => components[name].at(x, y))).toBe(0);
    });
  });

  test.each([[{ matrix: "bt601", transfer: "srgb", primaries: "srgb" }], [{ matrix: "bt601", fullRange: true }]])(
    "the browser shows a frame of %j as calotype reads it",
    async (colorSpace) => {
      const source = { ...ramp("I420"), colorSpace };
      expect(errorOf({ ...source, data: await call("shown", source) }, rgbOf(source))).toBeLessThanOrEqual(3);
    },
  );

  test("a frame survives the browser's encoder and decoder", async () => {
    const source = { ...ramp("I420"), colorSpace: { matrix: "bt601", fullRange: false, ...SRGB } };
    expect(errorOf(await call("throughCodec", source), rgbOf(source))).toBeLessThanOrEqual(8);
  });

  test("what cannot work is refused with its cause", async () => {
    expect(await call("refusals", noisyFrame("I420", 4, 4))).toEqual([
      expect.stringMatching(/^wrong-format: src is a VideoFrame of NV12.*RGBA/s),
      expect.stringMatching(/^bad-size: .*closed/),
      expect.stringMatching(/^wrong-argument: .*await/s),
      expect.stringMatching(/^wrong-format: .*cannot hold NV21/),
    ]);
  });
});
