/** Made-up inputs, for timing. They are the same on every run. */
import { ELEMENTS, isRealElement, type PublicElement, type Samples } from "../base/elements.ts";
import { FRAME_FORMATS, type FrameFormatName, packPlanes } from "../formats/frames.ts";
import { checkElementCount, checkExtent } from "../runtime/checks.ts";
import { refuse } from "../runtime/refusals.ts";
import type { Inventor } from "./operands.ts";

/** `size` is `WIDTHxHEIGHT`, or named extents of arrays as in `m=64,k=32`, or both with a comma between.
 * A frame has the format `wanted`, or else the first that it declares. */
export function inventorFor(size: string | undefined, wanted?: FrameFormatName): Inventor {
  const extents = parseSize(size);
  return (input, name) => {
    const extent = (key: string, hint: string): number =>
      extents.get(key) ??
      refuse("missing-argument", `The pipeline needs ${name}.`, `Give it, or have it made up with --size ${hint}.`);
    if (input.kind === "array") {
      const names = input.shape.flatMap((each) => (typeof each === "number" ? [] : `${each.name}=NUMBER`));
      const shape = input.shape.map((each) => (typeof each === "number" ? each : extent(each.name, names.join())));
      const length = shape.reduce((product, each) => product * each, 1);
      return { shape, data: paint(input.element, checkElementCount(length, name), shape.at(-1) ?? 1) };
    }
    const [width, height] = ["width", "height"].map((key) => extent(key, "WIDTHxHEIGHT"));
    if (input.kind === "image") {
      const row = width * input.channels;
      return { width, height, data: paint(input.element, checkElementCount(row * height, name), row) };
    }
    const format = wanted ?? (input.format as FrameFormatName);
    const length = checkElementCount(packPlanes(FRAME_FORMATS[format], width, height).length, name);
    return { format, width, height, data: paint(FRAME_FORMATS[format].element, length, width) };
  };
}

function parseSize(size: string | undefined): Map<string, number> {
  const parts = (size?.split(",") ?? []).flatMap((part) =>
    part.replace(/^(\d+)x(\d+)$/, "width=$1,height=$2").split(","),
  );
  return new Map(
    parts.map((part) => {
      const [, name, digits] =
        /^(.+)=(\d+)$/.exec(part) ??
        refuse("bad-option", `--size is ${JSON.stringify(size)}.`, "Write it as in 1920x1080, or m=64,k=32.");
      return [name, checkExtent(Number(digits), "--size", name)];
    }),
  );
}

/** Waves, hard edges and grain, so that tables and branches behave as on a photograph. */
function paint(element: PublicElement, length: number, row: number): Samples {
  const { Storage, max } = ELEMENTS[element];
  const peak = isRealElement(element) ? 1 : Math.min(max, ELEMENTS.u16.max);
  const data = new Storage(length);
  let state = 1;
  for (let index = 0; index < length; index++) {
    const [x, y] = [index % row, Math.floor(index / row)];
    state = Math.imul(state, 1664525) + 1013904223;
    const wave = (1 + Math.sin(x / 53) * Math.cos(y / 41)) / 2;
    data[index] = peak * (0.6 * wave + 0.3 * (((x >> 6) + (y >> 5)) & 1) + (0.1 * (state >>> 0)) / 2 ** 32);
  }
  return data;
}
