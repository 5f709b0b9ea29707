import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { y4mHeaderOf } from "../../src/io/video/y4m-header.ts";
import { framesIn } from "./vectors.ts";

const folder = mkdtempSync(join(tmpdir(), "calotype-y4m-"));
afterAll(() => rmSync(folder, { recursive: true }));

function open(text, name = "in.y4m", overrides = {}) {
  writeFileSync(join(folder, name), text, "latin1");
  return framesIn(join(folder, name), overrides);
}

const streamOf = async (tags) => (await open(`YUV4MPEG2 ${tags}\n`)).reader.stream;

test.each([
  ["H2 W2", { format: "I420", rate: undefined, colorSpace: { matrix: "bt601", fullRange: false, siting: "center" } }],
  ["W1280 H2 C420mpeg2", { colorSpace: { matrix: "bt709", siting: "left" } }],
  ["W2 H577 C420paldv", { colorSpace: { matrix: "bt709", siting: "topleft" } }],
  ["W2 H2 C420p10 XMATRIX=bt2020", { format: "I420P10", colorSpace: { matrix: "bt2020", siting: "left" } }],
  ["W2 H2 XYSCSS=400", { format: "GRAY", colorSpace: { fullRange: true } }],
  ["W2 H2 C444 XYSCSS=420JPEG XCOLORRANGE=FULL", { format: "I444", colorSpace: { fullRange: true } }],
  [
    "W2  H2 Z9 F30000:1001 A0:0 Im Xown ",
    { rate: [30000, 1001], pixelAspect: undefined, interlacing: "m", extras: ["Xown"] },
  ],
])("the header %s", async (tags, expected) => {
  expect(await streamOf(tags)).toMatchObject(expected);
});

test("only a guessed matrix is marked as assumed", async () => {
  const isAssumed = async (...more) => (await open(...more)).reader.isMatrixAssumed;
  expect(await isAssumed("YUV4MPEG2 W2 H2\n")).toBe(true);
  expect(await isAssumed("YUV4MPEG2 W2 H2\n", "in.y4m", { colorSpace: { matrix: "bt601" } })).toBe(false);
});

test("frames may carry tags", async () => {
  const frames = await open("YUV4MPEG2 W2 H1 Cmono\nFRAME Itii Xa\n\n\nFRAME\nFR");
  expect(frames.map(({ data }) => [...data])).toEqual([
    [10, 10],
    [70, 82],
  ]);
});

test.each([
  ["", /is empty/],
  ["\0\0\0 ftypisom", /not y4m/],
  ["YUV4MPEG2 W2 H2", /does not end/],
  [`YUV4MPEG2 W2 H2 X${"x".repeat(5000)}\n`, /within 4096 bytes/],
  ["YUV4MPEG2 W2 H2\r\n", /carriage return/],
  ["YUV4MPEG2 W2\n", /no H tag/],
  ["YUV4MPEG2 W0 H2\n", /has "W0"/],
  ["YUV4MPEG2 W2.5 H2\n", /has "W2.5"/],
  ["YUV4MPEG2 W2 H2 W4\n", /both "W2" and "W4"/],
  ["YUV4MPEG2 W99999 H99999\n", /too large/],
  ["YUV4MPEG2 W2 H2 F29.97\n", /has "F29.97"/],
  ["YUV4MPEG2 W2 H2 C420p11\n", /unknown sample format "420p11"/],
  ["YUV4MPEG2 W2 H2 XCOLORRANGE=PC\n", /FULL, LIMITED/],
  ["YUV4MPEG2 W2 H2 C420\nFRAME\n123456789012FRAME\n", /Frame 2 of .* starts with "789012".*not 2×2 I420/s],
  ["YUV4MPEG2 W2 H2\nFRAME\n123456FRA", /first line of frame 2/],
  ["YUV4MPEG2 W2 H2\nFRAME\n123456FRAME\n1", /ends in frame 2, after 1 of the 6 bytes/],
])("the file %#, which is bad, names its fault", async (text, message) => {
  await expect(open(text)).rejects.toThrow(message);
});

test("raw frames must be described, and must add up", async () => {
  const nv12 = { format: "NV12", size: [2, 2] };
  await expect(open("123456", "in.yuv")).rejects.toThrow(/--size WIDTHxHEIGHT and --format/);
  await expect(open("1234567890123", "in.yuv", nv12)).rejects.toThrow(
    /frame 3, after 1 of the 6 bytes that 2×2 NV12.*--format is wrong/s,
  );
  await expect(open("YUV4MPEG2 W2", "in.yuv", nv12)).rejects.toThrow(/is y4m, not raw/);
});

test("a written header keeps a siting that its C tag cannot tell", async () => {
  const deep = { ...(await streamOf("W2 H2 C420jpeg")), format: "I420P10" };
  expect((await open(y4mHeaderOf(deep).line)).reader.stream).toEqual({ ...deep, interlacing: "p" });
});

test("a written header keeps a matrix that its size would not suggest, and stays short enough for ffmpeg", async () => {
  const large = await streamOf(`W1920 H1080 F25:1 Xshort X${"long".repeat(9)}`);
  const { line, dropped } = y4mHeaderOf({ ...large, width: 640, height: 360 });
  expect(line).toBe("YUV4MPEG2 W640 H360 F25:1 Ip A0:0 C420jpeg XCOLORRANGE=LIMITED XMATRIX=bt709 Xshort\n");
  expect(dropped).toEqual([large.extras[1]]);
});
