/** The stencils, with every load and store forced through a texture. Stored stages have origins other than 0. */
import { describe, expect, test, vi } from "vitest";
import { ELEMENTS } from "../../src/base/elements.ts";
import { GPU_TARGETS } from "../support/gpu.ts";
import { expectNear } from "../support/images.ts";
import { CASES } from "../toolchains/cases.ts";
import { deviceWith } from "./support.ts";

const STENCILS = ["blur", "gaussian", "dilate", "median", "harris", "unsharp"];

function formatOf({ element, channels }) {
  const texel = { u: "uint", i: "sint", f: "float" }[element[0]];
  return { format: `${"rgba".slice(0, channels)}${element.slice(1)}${texel}`, texel };
}

describe.skipIf(GPU_TARGETS.length === 0)("through textures", () => {
  test.each(STENCILS)("%s gives what the interpreter gives", { timeout: 240_000 }, async (name) => {
    const { traced, calls } = await CASES.get(name)();
    const { inputs, output } = traced.signature;
    const images = [inputs.fields[0][1], output];
    for (const target of GPU_TARGETS) {
      // No texel has three channels, and WebGPU stores to none that is narrower than a word.
      const fits = ({ element, channels }) =>
        channels !== 3 && (target === "vulkan" || ELEMENTS[element].bytes * channels >= 4);
      const textures = new Map(
        images.flatMap((each, number) =>
          fits(each) || (number === 0 && each.channels !== 3) ? [[number, formatOf(each)]] : [],
        ),
      );
      const { driver, compile } = await deviceWith(target);
      const created = vi.spyOn(driver, "createTexture");
      const run = await compile(traced, { textures, scratchTextures: true });
      for (const { args, expected, allowedError } of calls) expectNear((await run(args)).data, expected, allowedError);
      expect(created).toHaveBeenCalled();
      created.mockRestore();
    }
  });
});
