import { expect, test } from "vitest";
import { FRAME_FORMATS, isFrameFormatName, packPlanes } from "../../src/formats/frames.ts";

test("chroma extents round up at odd sizes", () => {
  expect(packPlanes(FRAME_FORMATS.I420, 37, 23).length).toBe(1307);
  expect(packPlanes(FRAME_FORMATS.NV12, 5, 3)).toEqual({
    planes: [
      { offset: 0, stride: 5, rows: 3 },
      { offset: 15, stride: 6, rows: 2 },
    ],
    length: 27,
  });
});

test.each(Object.entries(FRAME_FORMATS))("the samples of %s fill its planes exactly once", (_, format) => {
  const { planes, length } = packPlanes(format, 6, 4);
  const uses = new Array(length).fill(0);
  for (const { plane, offset, step, subsampling } of Object.values(format.components)) {
    for (let y = 0; y < 4 / subsampling[1]; y++) {
      for (let x = 0; x < 6 / subsampling[0]; x++) {
        uses[planes[plane].offset + y * planes[plane].stride + x * step + offset]++;
      }
    }
  }
  const padding = format.planes.some(({ samples }) => samples.endsWith("x"));
  expect(uses).toEqual(uses.map((_, index) => (padding && index % 4 === 3 ? 0 : 1)));
});

test("only listed formats have names", () => {
  expect(["NV12", "nv12", "toString", 3].map(isFrameFormatName)).toEqual([true, false, false, false]);
});
