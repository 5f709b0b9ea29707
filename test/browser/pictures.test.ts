import { compile } from "calotype";
import { describe, expect, test } from "vitest";
import gaussian from "../../examples/gaussian.ts";
import { expectNear, noiseImage } from "../support/images.ts";
import { CASES } from "../toolchains/cases.ts";
import { noBrowser } from "./chromium.ts";
import { inBrowser } from "./page.ts";

const [width, height] = [37, 10];
const picture = noiseImage(width, height, 4, Uint8ClampedArray);
picture.data = picture.data.map((value, at) => (at % 4 === 3 ? 255 : value));

/** The mirrored picture as RGBA, once it has been cut down to its first channels. */
const mirrored = (channels = 4) =>
  picture.data.map((_, at) => {
    const [pixel, channel] = [at >> 2, at % 4];
    return channel === 3 ? 255 : picture.data[4 * (pixel + width - 1 - 2 * (pixel % width)) + (channel % channels)];
  });

describe.skipIf(noBrowser)("in Chromium", { timeout: 240_000 }, () => {
  const call = inBrowser(new URL("pictures.page.js", import.meta.url));

  test.each(["blur", "harris", "equalize", "iir_blur", "nv12_to_rgba", "matmul", "standardize"])(
    "%s on webgpu gives what the interpreter gives",
    async (name) => {
      const [{ args, expected, allowedError }] = (await CASES.get(name)()).calls;
      expectNear((await call("runExample", name, "webgpu", args)).data, expected, allowedError);
    },
  );

  test("a chain from a bitmap to a canvas stays on the GPU", async () => {
    const { transfers, data } = await call("chain", picture);
    const expected = await (await compile(gaussian, { target: "wasm" }))({ src: { ...picture, data: mirrored() } });
    expectNear(data, expected.data, 1);
    expect(transfers).toBe(0);
  });

  describe.each(["webgpu", "wasm"])("on %s", (target) => {
    test.each(["canvas", "bitmap", "frame", "element"])("an image may be given as %s", async (kind) => {
      expectNear(await call("mirror", target, kind, picture), mirrored());
    });

    test("an image may be given as a video, which holds it as YUV", async () => {
      const ramp = (levelAt) =>
        Uint8ClampedArray.from({ length: 4 * 16 * 8 }, (_, at) => (at % 4 === 3 ? 255 : levelAt((at >> 2) % 16)));
      const given = { data: ramp((x) => 16 * x), width: 16, height: 8 };
      expectNear(
        await call("mirror", target, "video", given),
        ramp((x) => 16 * (15 - x)),
        2,
      );
    });

    test.each([1, 3, 4])("a result of %i channels is drawn into a canvas", async (channels) => {
      const drawn = await call("drawMirror", target, channels, picture);
      expect(drawn).toEqual({ isReturned: true, width, height, data: mirrored(channels) });
    });

    test("a canvas takes straight alpha", async () => {
      const { data } = await call("drawMirror", target, 4, {
        data: Uint8ClampedArray.of(200, 100, 0, 128),
        width: 1,
        height: 1,
      });
      expectNear(data, [200, 100, 0, 128], 1);
    });

    test("what cannot be read or drawn is refused", async () => {
      expect(await call("refusals", target, picture)).toEqual([
        "bad-size",
        "wrong-channels",
        "wrong-into",
        "wrong-into",
      ]);
    });
  });
});
