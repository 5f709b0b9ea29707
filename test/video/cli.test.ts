import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import sharp from "sharp";
import { afterAll, describe, expect, test, vi } from "vitest";
import { FRAME_FORMATS } from "../../src/formats/frames.ts";
import { openVideo, sinkFor } from "../../src/io/video/files.ts";
import { buildPackage } from "../cli/installation.ts";
import { testTools } from "../support/native.ts";
import { noisyFrame } from "./reference.js";
import { framesIn, largestDifference, vectorPath } from "./vectors.ts";

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });

const [installed, folder] = [buildPackage(), mkdtempSync(join(tmpdir(), "calotype-video-"))];
afterAll(() => {
  for (const each of [installed, folder]) rmSync(each, { recursive: true });
});

const at = (name) => join(folder, name);
const read = (name) => readFileSync(at(name));
const PROGRAMS = {
  "nv12.js": 'pipeline(frame("NV12"), (src) => toFrame("NV12", [src.width, src.height], src))',
  "same.js": "pipeline(frame(), (src) => toFrame(src.format, [src.width, src.height], src))",
  "image.js": "pipeline({ src: image(u8, 3) }, ({ src }) => toImage(u8, [src.width, src.height, 3], src))",
  "larger.js": `pipeline({ a: frame(), b: image(u8) }, ({ a, b }) =>
    toFrame("GRAY", [a.width, a.height], { y: (x, y) => Math.max(a.y(x, y), b(x, y)) }))`,
};
for (const [name, body] of Object.entries(PROGRAMS)) {
  const imports = 'import { frame, image, pipeline, toFrame, toImage, u8 } from "calotype";';
  writeFileSync(at(name), `"use calotype";\n${imports}\nexport default ${body};\n`);
}

const COMMAND = [join(installed, "dist/cli/main.js"), "run", "--target", "wasm"];

function program(name, args, options = {}) {
  const { status, stdout, stderr } = spawnSync(name, args, { cwd: folder, timeout: 50_000, ...options });
  return { status, stdout, stderr: String(stderr) };
}

function succeeding({ status, stdout, stderr }) {
  expect(status, stderr).toBe(0);
  return stdout;
}

const attempt = (args, options) => program(process.execPath, [...COMMAND, ...args], options);
const calotype = (args, options?) => succeeding(attempt(args, options));

const CLIP = vectorPath("clip_odd_37x23.y4m");
const bytesOf = async (path) => Buffer.concat((await framesIn(path)).map(({ data }) => data));

test("y4m goes through pipes and a pipeline of another format unchanged", async () => {
  const source = readFileSync(vectorPath("clip_interlaced_64x48.y4m"));
  const output = calotype(["nv12.js", "-", "-o", "-"], { input: source });
  expect(output.toString("latin1")).toBe(source.toString("latin1").replace(" XYSCSS=420MPEG2", ""));
});

test("raw frames change format", async () => {
  const flags = ["--size", "37x23", "--format", "yuy2", "--rate", "29.97", "--matrix", "bt709"];
  calotype(["same.js", vectorPath("yuyv_37x23_bt709_limited.yuv"), ...flags, "-o", "raw.y4m"]);
  expect(read("raw.y4m").toString("latin1")).toMatch(
    /^YUV4MPEG2 W37 H23 F30000:1001 Ip A0:0 C422 XCOLORRANGE=LIMITED XMATRIX=bt709\n/,
  );
  calotype(["same.js", "raw.y4m", "--output-format", "YUYV", "-o", "raw.yuv"]);
  const [original] = await framesIn(vectorPath("yuyv_37x23_bt709_limited.yuv"), { format: "YUYV", size: [37, 23] });
  // The surplus luma of an odd row is written as a copy of the last.
  const expected = original.data.map((code, index) => (index % 76 === 74 ? original.data[index - 2] : code));
  expect(new Uint8Array(read("raw.yuv"))).toEqual(expected);
});

test("an image pipeline sees a video as RGB, and its result becomes video again", async () => {
  const expected = readFileSync(vectorPath("clip_odd_37x23.rgb"));
  const { stderr } = attempt(["image.js", CLIP, "-o", "first.png"]);
  expect(stderr).toMatch(/bt601 is assumed.*first frame/s);
  const first = await sharp(at("first.png")).raw().toBuffer();
  expect(largestDifference(first, expected.subarray(0, first.length))).toBeLessThanOrEqual(1);

  calotype(["image.js", CLIP, "--output-format", "I444P10", "-o", "deep.y4m"]);
  calotype(["image.js", "deep.y4m", "--output-format", "RGBX", "-o", "back.yuv"]);
  expect(
    largestDifference(
      read("back.yuv").filter((_, index) => index % 4 < 3),
      expected,
    ),
  ).toBeLessThanOrEqual(1);
});

test("a picture stays while a video advances", async () => {
  await sharp({ create: { width: 1, height: 1, channels: 3, background: "#646464" } }).toFile(at("gray.png"));
  const mono = vectorPath("clip_mono_64x48.y4m");
  calotype(["larger.js", mono, "b=gray.png", "-o", "larger.y4m"]);
  expect(await bytesOf(at("larger.y4m"))).toEqual((await bytesOf(mono)).map((code) => Math.max(code, 100)));
});

test("a truncated file names its frame, and the output stays as it was", () => {
  writeFileSync(at("short.y4m"), readFileSync(CLIP).subarray(0, -7));
  writeFileSync(at("kept.y4m"), "earlier");
  const { status, stderr } = attempt(["nv12.js", "short.y4m", "-o", "kept.y4m"]);
  expect(status).toBe(1);
  expect(stderr).toContain("short.y4m ends in frame 3, after 1300 of the 1307 bytes");
  expect(String(read("kept.y4m"))).toBe("earlier");
  expect(readdirSync(folder).filter((name) => name.startsWith("."))).toEqual([]);
});

test("frames come out while the input is still open", async () => {
  const child = spawn(process.execPath, [...COMMAND, "nv12.js", "-", "--raw", "-o", "-"], { cwd: folder });
  child.stdin.write(readFileSync(CLIP));
  let count = 0;
  child.stdout.on("data", ({ length }) => {
    count += length;
    if (count === 3 * 1307) child.stdin.end();
  });
  expect(await once(child, "close")).toEqual([0, null]);
});

test("explain shows the variant that its operands name", () => {
  const explained = succeeding(program(process.execPath, [COMMAND[0], "explain", "same.js", "UYVY"]));
  expect(String(explained)).toContain("output.uyvy");
});

test("a source file is not taken for a transport stream", () => {
  writeFileSync(at("other.ts"), "export {};");
  expect(attempt(["nv12.js", CLIP, "-o", "other.ts"]).stderr).toContain("is a source file");
});

test("without ffmpeg, the error says to install it", () => {
  const { stderr } = attempt(["nv12.js", CLIP, "-o", "none.mp4"], { env: { ...process.env, PATH: folder } });
  expect(stderr).toMatch(/Install ffmpeg.*\[ffmpeg-missing]/);
});

const noFfmpeg = !testTools && program("ffmpeg", ["-version"]).status !== 0;
if (noFfmpeg) console.warn("Tests of ffmpeg are skipped, since it is not installed.");

describe.skipIf(noFfmpeg)("with ffmpeg", () => {
  const ffmpeg = (line) => succeeding(program("ffmpeg", ["-v", "error", "-y", ...line.split(" ")]));
  const streamsOf = (name) =>
    JSON.parse(succeeding(program("ffprobe", ["-v", "error", "-of", "json", "-show_streams", name]))).streams;

  test.each(["I420", "I422", "I444", "I444A", "GRAY", "I420P10", "I422P10", "I444P12"])(
    "each reads the other's y4m of %s",
    async (format) => {
      const { ffmpeg: pixels, bitDepth } = FRAME_FORMATS[format];
      const odd = noisyFrame(format, 7, 5);
      const colorSpace = { matrix: "bt709", fullRange: false, siting: "left" };
      const writer = await sinkFor(at("ours.y4m"), { ffmpegOptions: [] }, console.warn).open({ ...odd, colorSpace });
      for (const _ of [0, 1]) await writer.write(odd);
      await writer.finish();
      expect(ffmpeg(`-i ours.y4m -f rawvideo -pix_fmt ${pixels} -`)).toEqual(Buffer.concat([odd.data, odd.data]));

      // At odd widths above 8 bits, ffmpeg 5.1 writes rows that not even it can read.
      const source = bitDepth > 8 ? noisyFrame(format, 8, 5) : odd;
      writeFileSync(at("source.yuv"), source.data);
      ffmpeg(`-f rawvideo -pix_fmt ${pixels} -s ${source.width}x5 -i source.yuv -strict -1 theirs.y4m`);
      expect([...(await framesIn(at("theirs.y4m")))]).toMatchObject([source]);
    },
  );

  const TAGS =
    "-colorspace bt2020nc -color_trc smpte2084 -color_primaries bt2020 -color_range pc -chroma_sample_location topleft";
  const SOURCE = "-f lavfi -i testsrc2=64x48:rate=30000/1001:d=0.5,setsar=4/3 -f lavfi -i sine=d=0.5";

  test("a container keeps its frames, audio, rate and colour tags", () => {
    ffmpeg(`${SOURCE} -pix_fmt yuv420p10le ${TAGS} -c:v ffv1 -c:a aac ./-in:put.mkv`);
    calotype(["same.js", "./-in:put.mkv", "--ffmpeg", "-c:v ffv1", "-o", "out.mkv"]);
    const facts = (name) => {
      const kept = Object.entries(streamsOf(name)[0]).filter(([key]) =>
        /^(pix_fmt|r_frame_rate|sample_aspect|color_|chroma_)/.test(key),
      );
      const maps = ["-map 0:v -vsync passthrough -f rawvideo", "-map 0:a -c copy -f adts"];
      return { ...Object.fromEntries(kept), streams: maps.map((options) => ffmpeg(`-i ${name} ${options} -`)) };
    };
    expect(facts("out.mkv")).toEqual(facts("./-in:put.mkv"));
    expect(facts("out.mkv")).toMatchObject({ color_transfer: "smpte2084", r_frame_rate: "30000/1001" });
  });

  test("audio that the container cannot hold is encoded again, and a turned video comes out upright", () => {
    ffmpeg(`${SOURCE} -pix_fmt yuv420p plain.mp4`);
    ffmpeg("-i plain.mp4 -c copy -metadata:s:v rotate=90 turned.mp4");
    expect(attempt(["image.js", "turned.mp4", "-o", "out.webm"])).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("encoded again"),
    });
    expect(streamsOf("out.webm")).toMatchObject([
      { width: 48, height: 64, color_space: "smpte170m" },
      { codec_type: "audio" },
    ]);
  });

  test("a clip that ffmpeg has finished before the first read loses no frame", async () => {
    ffmpeg("-f lavfi -i testsrc2=64x48:rate=10:d=0.3 -pix_fmt yuv420p brief.mp4");
    const reader = await openVideo(at("brief.mp4"), { colorSpace: {} }, () => undefined);
    await delay(1000);
    let count = 0;
    while (await reader.read(new Uint8Array(64 * 48 * 1.5))) count++;
    reader.close();
    expect(count).toBe(3);
  });

  test("full range survives an encoder's change of format, and a lost tag is reported", async () => {
    ffmpeg(
      "-f lavfi -i color=0x1ebe3e:64x48:d=0.1 -pix_fmt yuv420p -color_range pc -colorspace bt709 -c:v ffv1 full.mkv",
    );
    calotype(["same.js", "full.mkv", "--ffmpeg", "-c:v ffv1 -pix_fmt yuv444p", "-o", "wide.mkv"]);
    const [[before], [after]] = [await framesIn(at("full.mkv")), await framesIn(at("wide.mkv"))];
    expect([after.format, after.colorSpace.fullRange, after.data[0]]).toEqual(["I444", true, before.data[0]]);
    expect(attempt(["same.js", "full.mkv", "-o", "full.avi"]).stderr).toMatch(
      /does not keep .*bt709, the tag for its range/,
    );
    expect(attempt(["same.js", "full.mkv", "--output-format", "RGBA", "-o", "rgb.mp4"]).stderr).toContain(
      "cannot hold RGBA",
    );
  });

  test("audio that starts before the picture is kept", () => {
    ffmpeg(
      "-itsoffset 1 -f lavfi -i testsrc2=64x48:d=0.2 -f lavfi -i sine=d=1.2 -c:v ffv1 -c:a aac -vsync passthrough late.mkv",
    );
    calotype(["same.js", "late.mkv", "-o", "late.mp4"]);
    const ends = streamsOf("late.mp4").map(({ start_time, duration }) => Number(start_time) + Number(duration));
    expect(largestDifference(ends, [1.2, 1.2])).toBeLessThan(0.1);
  });

  test("y4m of a sample format that only ffmpeg knows is read through it", async () => {
    ffmpeg("-f lavfi -i testsrc2=64x48:d=0.08 -pix_fmt yuv411p rare.y4m");
    expect([...(await framesIn(at("rare.y4m")))]).toMatchObject([{ format: "I444" }, { format: "I444" }]);
  });

  test("a truncated container names its frame", () => {
    ffmpeg(`${SOURCE} -c:v ffv1 -an whole.mkv`);
    writeFileSync(at("cut.mkv"), read("whole.mkv").subarray(0, read("whole.mkv").length >> 1));
    const { status, stderr } = attempt(["same.js", "cut.mkv", "-o", "cut.y4m"]);
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: expect.stringMatching(/frame \d+ of cut.mkv: File ended prematurely/),
    });
  });

  test("an encoder's refusal is passed on", () => {
    const { stderr } = attempt(["nv12.js", CLIP, "-o", "odd.mp4"]);
    expect(stderr).toMatch(/could not write odd.mp4.*not divisible by 2/);
    expect(readdirSync(folder).filter((name) => /^\.|odd/.test(name))).toEqual([]);
  });
});
