// The video workloads. A name is "FROM>TO" for a conversion, or "thumbnail".
import {
  clamp,
  componentsOf,
  encoderOf,
  largestError,
  paintedFrame,
  rgbOf,
  rgbOfCodes,
} from "../test/video/reference.js";

const YUV_FORMATS = ["NV12", "I420", "YUYV", "P010"];

export const CONVERSIONS = [...YUV_FORMATS.map((each) => `${each}>RGBA`), ...YUV_FORMATS.map((each) => `RGBA>${each}`)];

export const isVideoCase = (name) => name === "thumbnail" || CONVERSIONS.includes(name);

/** Results are compared with double precision on every so many rows. */
const ROW_STEP = 37;

/** Waves and grain that reach every code. Alpha is opaque. */
function testFrame(format, width, height) {
  return paintedFrame(format, width, height, (name, x, y) => {
    const phase = name.charCodeAt(0);
    const grain = (Math.imul(x * 31 + y * 8191 + phase, 0x9e3779b1) >>> 0) / 2 ** 32 - 0.5;
    return name === "a" ? 1 : clamp(0.5 + 0.5 * Math.sin(x / (phase - 60) + y / (140 - phase)) + 0.1 * grain, 0, 1);
  });
}

/** The matrix and chroma filter are those that libyuv offers, so that both do the same work. */
function conversion(name, width, height) {
  const [from, format] = name.split(">");
  const src = { ...testFrame(from, width, height), colorSpace: { matrix: from === "YUYV" ? "bt601" : "bt709" } };
  const colorSpace = format === "RGBA" ? {} : { matrix: "bt601", siting: "center" };
  const output = { format, width, height, colorSpace };
  return { name: "video/convert", args: { src, format, colorSpace }, output, expected: encoderOf(rgbOf(src), output) };
}

function cubic(distance) {
  const [t, a] = [Math.abs(distance), -0.6];
  return t < 1 ? (a + 2) * t ** 3 - (a + 3) * t ** 2 + 1 : t < 2 ? a * (t ** 3 - 5 * t ** 2 + 8 * t - 4) : 0;
}

function resample(from, to, i, at) {
  const [scale, centre] = [Math.max(from / to, 1), ((i + 0.5) * from) / to - 0.5];
  let [sum, total] = [0, 0];
  for (let j = Math.floor(centre - 2 * scale); j <= centre + 2 * scale; j++) {
    sum += cubic((j - centre) / scale) * at(j);
    total += cubic((j - centre) / scale);
  }
  return sum / total;
}

function resized(plane, width, height) {
  const known = new Map();
  return (x, y) => {
    const key = y * (width + 8) + x;
    const row = (j) => resample(plane.width, width, x, (i) => plane.at(i, j));
    if (!known.has(key)) known.set(key, resample(plane.height, height, y, row));
    return known.get(key);
  };
}

/** To two thirds of the size, as from 1080p to 720p. */
function thumbnail(fullWidth, fullHeight) {
  const src = testFrame("NV12", fullWidth, fullHeight);
  const [width, height] = [fullWidth, fullHeight].map((extent) => 2 * Math.ceil(extent / 3));
  const planes = componentsOf(src).components;
  const luma = resized(planes.y, width, height);
  const chroma = [planes.u, planes.v].map((plane) => resized(plane, width / 2, height / 2));
  const blur = (at) => [1, 4, 6, 4, 1].reduce((sum, weight, k) => sum + (weight / 16) * at(k - 2), 0);
  const sharp = (x, y) => 2 * luma(x, y) - blur((j) => blur((i) => luma(x + i, y + j)));
  const rgbAt = (x, y) => rgbOfCodes([sharp(x, y), ...chroma.map((at) => at(x >> 1, y >> 1))], 8);
  const output = { format: "RGBA", width, height };
  return { name: "video/thumbnail", args: { src, width, height }, output, expected: encoderOf(rgbAt, output) };
}

export function loadVideoCase(name, size) {
  const [width, height] = size.split("x").map(Number);
  const { expected, output, ...rest } =
    name === "thumbnail" ? thumbnail(width, height) : conversion(name, width, height);
  const length = componentsOf(output).byteLength;
  const errorOf = (data) => largestError({ ...output, data }, expected, name === "thumbnail" ? 5 * ROW_STEP : ROW_STEP);
  const fault = (data) => {
    if (data.length !== length) return `${data.length} bytes where ${length} are due`;
    return errorOf(data) > 1 ? `a code is off by ${errorOf(data)}` : undefined;
  };
  return { ...rest, output: { ...output, length }, fault, errorOf };
}
