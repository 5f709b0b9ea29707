import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import sharp from "sharp";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { convertPicture } from "../../src/io/picture.ts";
import { readPicture } from "../../src/io/read-picture.ts";
import { pictureWriter } from "../../src/io/write-picture.ts";

const STORAGE = { u8: Uint8Array, u16: Uint16Array, f32: Float32Array };
const warn = vi.fn();
let folder = "";
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "calotype-"));
  warn.mockClear();
});
afterEach(() => rmSync(folder, { recursive: true }));

/** A picture one pixel high. */
function row(element, channels, values) {
  return { element, data: STORAGE[element].from(values), width: values.length / channels, height: 1, channels };
}

const sharpOf = ({ data, width, height, channels }) => sharp(data, { raw: { width, height, channels } });

async function read(image) {
  const path = join(folder, "input");
  writeFileSync(path, await image.toBuffer());
  return readPicture(path, warn);
}

async function roundTrip(name, picture) {
  await pictureWriter(join(folder, name), warn)(picture);
  return readPicture(join(folder, name), warn);
}

function expectNear({ data }, values, tolerance) {
  expect(data).toHaveLength(values.length);
  expect(Math.max(...values.map((value, index) => Math.abs(data[index] - value)))).toBeLessThanOrEqual(tolerance);
}

describe("converting", () => {
  test.each([
    [row("u8", 1, [0, 1, 255]), row("u16", 1, [0, 257, 65535])],
    [row("u16", 1, [128, 129, 65535]), row("u8", 1, [0, 1, 255])],
    [row("u8", 1, [0, 51, 255]), row("f32", 1, [0, 0.2, 1])],
    [row("f32", 1, [-1, 0.2, 7, Number.NaN]), row("u8", 1, [0, 51, 255, 0])],
    [row("u8", 3, [255, 0, 0, 0, 255, 0, 77, 77, 77]), row("u8", 1, [54, 182, 77])],
    [row("u8", 1, [9]), row("u16", 4, [2313, 2313, 2313, 65535])],
    [row("u8", 4, [5, 5, 5, 100]), row("u8", 2, [5, 100])],
  ])("rescales and maps channels (%#)", (source, target) => {
    expect(convertPicture(source, target.element, target.channels)).toEqual(target);
  });
});

describe("reading", () => {
  const orange = [200, 100, 50];

  test("a palette with transparency gives RGBA", async () => {
    const values = [255, 0, 0, 255, 0, 0, 255, 128];
    expectNear(await read(sharpOf(row("u8", 4, values)).png({ palette: true })), values, 0);
  });

  test("CMYK gives RGB", async () => {
    expectNear(
      await read(
        sharpOf(row("u8", 3, orange))
          .toColourspace("cmyk")
          .jpeg(),
      ),
      orange,
      16,
    );
  });

  test("a colour profile is converted to sRGB, at either depth", async () => {
    expectNear(
      await read(
        sharpOf(row("u8", 3, orange))
          .withIccProfile("p3")
          .png(),
      ),
      orange,
      1,
    );
    const deep = sharpOf(row("u8", 3, orange))
      .withIccProfile("p3")
      .toColourspace("rgb16")
      .png();
    expectNear(convertPicture(await read(deep), "u8", 3), orange, 2);
  });

  test("EXIF orientation is applied", async () => {
    const picture = await read(
      sharpOf(row("u8", 1, [10, 20]))
        .withMetadata({ orientation: 8 })
        .png(),
    );
    expect(convertPicture(picture, "u8", 1)).toMatchObject({ width: 1, height: 2, data: new Uint8Array([20, 10]) });
  });

  test("an animation is read with a warning", async () => {
    const raw = { width: 1, height: 2, channels: 3, pageHeight: 1 };
    expectNear(await read(sharp(Buffer.from([255, 0, 0, 0, 0, 255]), { raw }).gif()), [255, 0, 0, 255], 0);
    expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("2 frames"));
  });

  test("a missing, empty, foreign or cut file is refused", async () => {
    const noise = { type: "gaussian", mean: 128, sigma: 50 };
    const png = await sharp({ create: { width: 64, height: 64, channels: 3, noise } })
      .png()
      .toBuffer();
    const files = { empty: "", foreign: "words", cut: png.subarray(0, png.length / 2) };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    for (const name of ["missing", ".", ...Object.keys(files)]) {
      await expect(readPicture(join(folder, name), warn)).rejects.toMatchObject({ code: "unreadable-file" });
    }
  });
});

describe("writing", () => {
  describe.each(["a.png", "a.TIFF"])("%s is exact", (name) => {
    test.each([1, 2, 3, 4])("with %i channels", async (channels) => {
      const values = Array.from({ length: 12 }, (_, index) => 1 + 21 * index);
      const deep = values.map((value) => 256 * value + 3);
      for (const picture of [row("u8", channels, values), row("u16", channels, deep)]) {
        const copy = await roundTrip(name, picture);
        expect(copy.element).toBe(picture.element);
        expectNear(convertPicture(copy, copy.element, channels), [...picture.data], 0);
        expect((await sharp(readFileSync(join(folder, name))).metadata()).channels).toBe(channels);
      }
    });
  });

  test("reals from 0 to 1 get 16 bits", async () => {
    expectNear(await roundTrip("a.png", row("f32", 3, [0.25, 1, 2])), [16384, 65535, 65535], 0);
  });

  test.each(["a.jpg", "a.webp", "a.avif", "a.gif"])("%s takes any depth", async (name) => {
    const picture = await roundTrip(name, row("u16", 3, [51400, 25700, 12850]));
    expectNear(convertPicture(picture, "u8", 3), [200, 100, 50], 3);
  });

  test.each([2, 4])("JPEG puts transparency on white, with a warning (%i channels)", async (channels) => {
    expectNear(await roundTrip("a.jpg", row("u8", channels, new Array(channels).fill(0))), [255, 255, 255], 1);
    expect(warn).toHaveBeenCalledOnce();
  });

  test("an unknown extension is refused at once", () => {
    expect(() => pictureWriter("a.txt", warn)).toThrow(expect.objectContaining({ code: "unknown-file-format" }));
  });

  test("a replaced file keeps its permissions", async () => {
    writeFileSync(join(folder, "a.png"), "old");
    chmodSync(join(folder, "a.png"), 0o600);
    expectNear(await roundTrip("a.png", row("u8", 3, [1, 2, 3])), [1, 2, 3], 0);
    expect(statSync(join(folder, "a.png")).mode & 0o777).toBe(0o600);
  });

  test("a failure leaves the folder as it was", async () => {
    writeFileSync(join(folder, "old.webp"), "old");
    mkdirSync(join(folder, "folder.png"));
    const tooWideForWebp = row("u8", 1, new Array(20_000).fill(0));
    for (const name of ["old.webp", "folder.png", "missing/a.png"]) {
      await expect(roundTrip(name, tooWideForWebp)).rejects.toMatchObject({ code: "unwritable-file" });
    }
    expect(readdirSync(folder).sort()).toEqual(["folder.png", "old.webp"]);
    expect(readFileSync(join(folder, "old.webp"), "utf8")).toBe("old");
  });
});
