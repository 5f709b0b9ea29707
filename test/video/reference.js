// Frames in plain JavaScript and double precision, written from the standards and apart from the package's table.

/** Each format's planes, chroma subsampling, depth and shift. */
const LAYOUTS = Object.fromEntries(
  `I420 y/u/v 2 2 8 0; YV12 y/v/u 2 2 8 0; I420A y/u/v/a 2 2 8 0; I422 y/u/v 2 1 8 0; I444 y/u/v 1 1 8 0;
   NV12 y/uv 2 2 8 0; NV21 y/vu 2 2 8 0; NV16 y/uv 2 1 8 0; NV24 y/uv 1 1 8 0;
   YUYV yuyv 2 1 8 0; UYVY uyvy 2 1 8 0; YVYU yvyu 2 1 8 0; VYUY vyuy 2 1 8 0; VUYA vuya 1 1 8 0;
   P010 y/uv 2 2 10 6; P016 y/uv 2 2 16 0; I420P10 y/u/v 2 2 10 0; I422P10 y/u/v 2 1 10 0; I444P10 y/u/v 1 1 10 0;
   I420P12 y/u/v 2 2 12 0; Y210 yuyv 2 1 10 6; GRAY y 1 1 8 0;
   RGBA rgba 1 1 8 0; BGRA bgra 1 1 8 0; RGBX rgbx 1 1 8 0; BGRX bgrx 1 1 8 0;
   I422P12 y/u/v 2 1 12 0; I444P12 y/u/v 1 1 12 0; I422A y/u/v/a 2 1 8 0; I444A y/u/v/a 1 1 8 0;
   I420AP10 y/u/v/a 2 2 10 0; I422AP10 y/u/v/a 2 1 10 0; I444AP10 y/u/v/a 1 1 10 0;
   I420AP12 y/u/v/a 2 2 12 0; I422AP12 y/u/v/a 2 1 12 0; I444AP12 y/u/v/a 1 1 12 0`
    .split(";")
    .map((row) => row.trim().split(" "))
    .map(([name, order, ...numbers]) => [name, [order.split("/"), ...numbers.map(Number)]]),
);

export const FORMATS = Object.keys(LAYOUTS);

const WEIGHTS = { bt601: [0.299, 0.114], bt709: [0.2126, 0.0722], bt2020: [0.2627, 0.0593] };
const SITES = { left: [0, 0.5], center: [0.5, 0.5], topleft: [0, 0] };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A tightly packed frame's components, each with its size, and `at`, `set` and `indexOf` for a sample. */
export function componentsOf({ format, width, height, data }) {
  const [planes, across, down, depth, shift] = LAYOUTS[format];
  const words = data && (depth > 8 ? new Uint16Array(data.buffer, data.byteOffset, data.length / 2) : data);
  const components = {};
  let length = 0;
  for (const samples of planes) {
    const [blocks, rows] = /[uv]/.test(samples)
      ? [Math.ceil(width / across), Math.ceil(height / down)]
      : [width, height];
    const start = length;
    for (const name of new Set(samples)) {
      const places = [...samples].flatMap((each, at) => (each === name ? at : []));
      const indexOf = (x, y) =>
        start + (y * blocks + Math.floor(x / places.length)) * samples.length + places[x % places.length];
      const [w, h] = /[uv]/.test(name) ? [blocks, rows] : [width, height];
      components[name] = {
        width: w,
        height: h,
        at: (x, y) => (words[indexOf(clamp(x, 0, w - 1), clamp(y, 0, h - 1))] >> shift) % 2 ** depth,
        set(x, y, code) {
          words[indexOf(x, y)] = code << shift;
        },
      };
    }
    length += blocks * rows * samples.length;
  }
  return { components, byteLength: length * Math.ceil(depth / 8), depth, steps: [across, down] };
}

/** A frame whose every sample is `paint(name, x, y)`, from 0 to 1, as a writer leaves it. */
export function paintedFrame(format, width, height, paint) {
  const frame = { format, width, height, data: new Uint8Array(componentsOf({ format, width, height }).byteLength) };
  const { components, depth } = componentsOf(frame);
  for (const [name, plane] of Object.entries(components)) {
    for (let y = 0; y < plane.height; y++) {
      for (let x = 0; x < plane.width; x++) {
        plane.set(x, y, Math.round((name === "x" ? 1 : paint(name, x, y)) * (2 ** depth - 1)));
      }
      if (name === "y" && width % 2 && /y.y/.test(LAYOUTS[format][0][0])) plane.set(width, y, plane.at(width - 1, y));
    }
  }
  return frame;
}

export function noisyFrame(format, width, height, seed = 1) {
  let state = seed;
  return paintedFrame(format, width, height, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  });
}

function scalesOf(depth, fullRange) {
  const [k, top] = [2 ** (depth - 8), 2 ** depth - 1];
  return fullRange ? [0, top, 128 * k, top] : [16 * k, 219 * k, 128 * k, 224 * k];
}

export function rgbOfCodes([Y, U, V], depth, { matrix = "bt709", fullRange = false } = {}) {
  const [[kr, kb], [black, luma, neutral, chroma]] = [WEIGHTS[matrix], scalesOf(depth, fullRange)];
  const y = (Y - black) / luma;
  const [r, b] = [y + (2 * (1 - kr) * (V - neutral)) / chroma, y + (2 * (1 - kb) * (U - neutral)) / chroma];
  return [r, (y - kr * r - kb * b) / (1 - kr - kb), b].map((value) => clamp(value, 0, 1));
}

/** Gives a function from a pixel to its three codes. */
export function codesOf(frame, filter = "nearest") {
  const { components, depth, steps } = componentsOf(frame);
  const site = SITES[frame.colorSpace?.siting ?? "left"];
  const chromaOf = (plane, point) => {
    if (!plane) return 2 ** (depth - 1);
    if (filter === "nearest") return plane.at(...point.map((at, axis) => Math.floor(at / steps[axis])));
    const [u, v] = point.map((at, axis) => (steps[axis] === 1 ? at : (at - site[axis]) / 2));
    return bilinear(plane.at, u, v);
  };
  return (x, y) => [components.y.at(x, y), chromaOf(components.u, [x, y]), chromaOf(components.v, [x, y])];
}

/** With sample `i` at `i`. */
export function bilinear(at, u, v) {
  const [left, top] = [Math.floor(u), Math.floor(v)];
  const row = (y) => at(left, y) * (1 - u + left) + at(left + 1, y) * (u - left);
  return row(top) * (1 - v + top) + row(top + 1) * (v - top);
}

/** Gives a function from a pixel to its red, green and blue, from 0 to 1. */
export function rgbOf(frame, filter) {
  const { components, depth } = componentsOf(frame);
  if (components.r) return (x, y) => [..."rgb"].map((name) => components[name].at(x, y) / 255);
  const codesAt = codesOf(frame, filter);
  return (x, y) => rgbOfCodes(codesAt(x, y), depth, { fullRange: !components.u, ...frame.colorSpace });
}

/** Gives a function from a component's name and position to its unrounded code in a frame made of `rgbAt`. */
export function encoderOf(rgbAt, { format, width, height, colorSpace = {} }) {
  const { components, depth, steps } = componentsOf({ format, width, height });
  if (components.r) return (name, x, y) => (/[ax]/.test(name) ? 255 : 255 * rgbAt(x, y)["rgb".indexOf(name)]);
  const { matrix = "bt709", fullRange = !components.u, siting = "left" } = colorSpace;
  const [[kr, kb], [black, luma, neutral, chroma]] = [WEIGHTS[matrix], scalesOf(depth, fullRange)];
  const codeAt = (name, x, y) => {
    const [r, g, b] = rgbAt(clamp(x, 0, width - 1), clamp(y, 0, height - 1));
    const level = kr * r + (1 - kr - kb) * g + kb * b;
    if (name === "y") return black + luma * level;
    return neutral + chroma * (name === "u" ? (b - level) / (2 * (1 - kb)) : (r - level) / (2 * (1 - kr)));
  };
  const along = (axis, i, at) => {
    if (steps[axis] === 1) return at(i);
    return SITES[siting][axis] ? (at(2 * i) + at(2 * i + 1)) / 2 : (at(2 * i - 1) + 2 * at(2 * i) + at(2 * i + 1)) / 4;
  };
  return (name, x, y) => {
    if (name === "a") return 2 ** depth - 1;
    const code = name === "y" ? codeAt(name, x, y) : along(1, y, (j) => along(0, x, (i) => codeAt(name, i, j)));
    return clamp(code, 0, 2 ** depth - 1);
  };
}

/** The largest distance of `frame`'s codes from the rounded `expected(name, x, y)`, over every `step`th row. */
export function largestError(frame, expected, step = 1) {
  let largest = 0;
  for (const [name, plane] of Object.entries(componentsOf(frame).components)) {
    for (let y = 0; y < plane.height; y += step) {
      for (let x = 0; x < plane.width; x++) {
        // A tie may round either way.
        largest = Math.max(largest, Math.ceil(Math.abs(plane.at(x, y) - expected(name, x, y)) - 0.5 - 1e-9));
      }
    }
  }
  return largest;
}
