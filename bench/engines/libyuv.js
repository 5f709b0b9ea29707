// Debian's libyuv. It has no threads of its own, so a large frame is converted as one band of rows for each core.
import { availableParallelism } from "node:os";
import { promisify } from "node:util";
import koffi from "koffi";

const SPLIT_ABOVE = 1_000_000;

const yuv = koffi.load("libyuv.so.0");
const BT709 = yuv.symbol("kYuvH709Constants", "void *");

/** Each plane's bytes in a row for two pixels, and how many rows of pixels share one of its own. */
const PLANES = {
  RGBA: [[8, 1]],
  YUYV: [[4, 1]],
  NV12: [
    [2, 1],
    [2, 2],
  ],
  I420: [
    [2, 1],
    [1, 2],
    [1, 2],
  ],
  P010: [
    [4, 1],
    [4, 2],
  ],
};

/** Gives a function from a row to each plane's address and stride there. Strides count elements. */
function planesOf(format, width, height, data) {
  let length = 0;
  const planes = PLANES[format].map(([pair, down]) => {
    const [start, stride] = [length, format === "NV12" && down === 1 ? width : Math.ceil(width / 2) * pair];
    const tight = format === "RGBA" ? 4 * width : stride;
    length += tight * Math.ceil(height / down);
    return (row) => [data.subarray(start + (row / down) * tight), format === "P010" ? tight / 2 : tight];
  });
  return (row) => planes.flatMap((plane) => plane(row));
}

/** The calls that convert some rows. libyuv's own order, ARGB, is BGRA in memory, and it is left to use that. */
function callsFor(from, to, source, target, scratch, width, rows) {
  if (from === "YUYV") return [["YUY2ToARGB", ...source, ...target, width, rows]];
  if (to === "RGBA") return [[`${from}ToARGBMatrix`, ...source, ...target, BT709, width, rows]];
  if (to !== "P010") return [[`ARGBTo${to === "YUYV" ? "YUY2" : to}`, ...source, ...target, width, rows]];
  // Nothing in it writes P010 from RGB, so the shortest way is to widen NV12.
  const widen = (at, count) => [
    "Convert8To16Plane",
    ...scratch.slice(at, at + 2),
    ...target.slice(at, at + 2),
    65535,
    width,
    count,
  ];
  return [["ARGBToNV12", ...source, ...scratch, width, rows], widen(0, rows), widen(2, rows / 2)];
}

function bind([name, ...args]) {
  const call = yuv.func(
    name,
    "void",
    args.map((each) => (typeof each === "number" ? "int" : "void *")),
  );
  const elsewhere = promisify(call.async);
  return { here: () => call(...args), elsewhere: () => elsewhere(...args) };
}

const swapRedAndBlue = (data) => data.map((_, at) => data[at % 2 ? at : at ^ 2]);

export function prepare({ name, args: { src, format: to = "RGBA" }, output }) {
  if (name !== "nv12_to_rgba" && name !== "video/convert") return undefined;
  const { format: from, width, height } = src;
  const result = new Uint8Array(output.length);
  const frames = [
    planesOf(from, width, height, from === "RGBA" ? swapRedAndBlue(src.data) : src.data),
    planesOf(to, width, height, result),
    planesOf("NV12", width, height, new Uint8Array(2 * width * height)),
  ];
  const count = width * height > SPLIT_ABOVE ? availableParallelism() : 1;
  const startOf = (band) => (band === count ? height : 2 * Math.floor((band * height) / count / 2));
  const [own, ...others] = Array.from({ length: count }, (_, band) => {
    const [start, end] = [startOf(band), startOf(band + 1)];
    return callsFor(from, to, ...frames.map((planesAt) => planesAt(start)), width, end - start).map(bind);
  });
  return {
    async run() {
      for (const [step, { here }] of own.entries()) {
        await Promise.all([...others.map((calls) => calls[step].elsewhere()), here()]);
      }
    },
    data: () => (to === "RGBA" ? swapRedAndBlue(result) : result),
    approximate: true, // 6-bit coefficients, with blue's capped at 2 where BT.709 has 2.11
  };
}
