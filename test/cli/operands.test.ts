import { expect, test } from "vitest";
import { argumentsFrom, choicesFrom } from "../../src/cli/operands.ts";

const record = (fields) => ({ kind: "record", fields: Object.entries(fields) });
const scalar = { kind: "scalar", element: "f32", fallback: 1 };
const tree = record({
  camera: record({ gamma: scalar, gains: { kind: "list", items: [scalar, scalar] } }),
  src: { kind: "image" },
  mask: { kind: "image" },
  taps: { kind: "array", element: "i16" },
});
const enough = ["a.png", "mask=b.png", "taps=[1]"];
const parse = (operands, inputs = tree) => argumentsFrom(operands, inputs, async (file) => ({ file }));

test("operands set inputs by name, and the one without a name is the first image", async () => {
  const operands = ["mask=x=y.png", "./a=b.png", "camera.gamma=-2e1", "camera.gains[1]=3", "taps=[[1,2,3],[4,5,-6]]"];
  expect(await parse(operands)).toEqual({
    camera: { gamma: -20, gains: [undefined, 3] },
    src: { file: "./a=b.png" },
    mask: { file: "x=y.png" },
    taps: { data: new Int16Array([1, 2, 3, 4, 5, -6]), shape: [2, 3] },
  });
});

test("a constant is JSON unless its default is a string, and a format may stand for a frame", async () => {
  const inputs = record({
    src: { kind: "frame" },
    mode: { kind: "constant", fallback: '"a"' },
    taps: { kind: "constant", fallback: "[]" },
  });
  expect(await parse(["a.y4m", "mode=1", "taps=[1]"], inputs)).toEqual({
    src: { file: "a.y4m" },
    mode: "1",
    taps: [1],
  });
  expect(choicesFrom(["NV12", "taps=2"], inputs)).toEqual({ src: { format: "NV12" }, taps: 2 });
});

test("a group takes JSON", async () => {
  expect(await parse([...enough, "camera.gains=[4,5]"])).toMatchObject({ camera: { gains: [4, 5] } });
});

test.each([
  ["missing-argument", ["a.png", "taps=[1]"]],
  ["unknown-argument", [...enough, "camera.gama=2"]],
  ["unknown-argument", [...enough, "camera.gains.2=2"]],
  ["repeated-argument", [...enough, "c.png"]],
  ["repeated-argument", [...enough, "camera.gains.0=2", "camera.gains=[1,2]"]],
  ["wrong-argument", [...enough, "camera.gamma="]],
  ["wrong-argument", [...enough, "camera.gamma=2x"]],
  ["wrong-argument", [...enough, "camera.gains=1,2"]],
  ["wrong-shape", ["a.png", "mask=b.png", "taps=[[1],[2,3]]"]],
  ["wrong-element-type", ["a.png", "mask=b.png", "taps=[40000]"]],
])("%s for %j", async (code, operands) => {
  await expect(parse(operands)).rejects.toMatchObject({ code });
});

test("a file for a pipeline without images is refused", async () => {
  await expect(parse(["a.png"], record({ scalar }))).rejects.toMatchObject({ code: "unknown-argument" });
});
