// The language's meaning in plain JavaScript: a workload imported against this module runs with
// ordinary numbers, in double precision, one requested point at a time. Nothing is compiled, and
// only what the workloads use is here.

const integer = (name, Storage, min, max) =>
  Object.assign((v) => Math.min(Math.max(roundToEven(v) || 0, min), max), { label: name, Storage, max });
const real = (name, Storage) => Object.assign((v) => v, { label: name, Storage, max: 1 });

function roundToEven(v) {
  const nearest = Math.round(v);
  return nearest - v === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

export const u8 = integer("u8", Uint8Array, 0, 2 ** 8 - 1);
export const i8 = integer("i8", Int8Array, -(2 ** 7), 2 ** 7 - 1);
export const u16 = integer("u16", Uint16Array, 0, 2 ** 16 - 1);
export const i16 = integer("i16", Int16Array, -(2 ** 15), 2 ** 15 - 1);
export const u32 = integer("u32", Uint32Array, 0, 2 ** 32 - 1);
export const i32 = integer("i32", Int32Array, -(2 ** 31), 2 ** 31 - 1);
export const f32 = real("f32", Float32Array);
export const f64 = real("f64", Float64Array);

export const wrap = (type, v) => type.Storage.of(v)[0];
export const clamp = (v, low, high) => Math.min(Math.max(v, low), high);
export const mix = (a, b, t) => a + (b - a) * t;

// Declaring a pipeline

export const pipeline = (inputs, body) => ({ inputs, body });
export const image = (type, channels) => ({ kind: "image", type, channels });
export const array = (type, shape) => ({ kind: "array", type, shape });
export const frame = (format) => ({ kind: "frame", format });
export const scalar = (type, fallback) => ({ kind: "scalar", type, fallback });

// Stages

export function func(define) {
  const known = new Map();
  return (...at) => {
    const key = at.join();
    if (!known.has(key)) {
      if (!at.every(Number.isInteger)) throw new RangeError(`coordinates must be integers: ${key}`);
      known.set(key, define(...at));
    }
    return known.get(key);
  };
}

export const range = (from, to) => (to === undefined ? { from: 0, to: from } : { from, to });

function forEachPoint([first, ...rest], visit, prefix = []) {
  if (!first) return visit(prefix);
  for (let i = first.from; i < first.to; i++) forEachPoint(rest, visit, [...prefix, i]);
}

const pairwise = (op, a, b) => (Array.isArray(b) ? b.map((v, i) => op(a[i] ?? a, v)) : op(a, b));
const add = (a, b) => a + b;

const reduction = (op, identity) => (domain, term) => {
  let total = identity;
  forEachPoint([domain].flat(), (at) => {
    total = pairwise(op, total, term(...at));
  });
  return total;
};
export const sum = reduction(add, 0);
export const minimum = reduction(Math.min, Infinity);
export const maximum = reduction(Math.max, -Infinity);

export function scatter(domain, contribution) {
  const ranges = [domain].flat();
  const outerRank = contribution.length - ranges.length;
  const binsAt = func((...outer) => {
    const bins = new Map();
    let empty = 0;
    forEachPoint(ranges, (inner) => {
      const { at, add: value } = contribution(...outer, ...inner);
      const key = at.join();
      bins.set(key, pairwise(add, bins.get(key) ?? 0, value));
      if (Array.isArray(value)) empty = value.map(() => 0);
    });
    return (at) => bins.get(at.join()) ?? empty;
  });
  return (...at) => binsAt(...at.slice(0, outerRank))(at.slice(outerRank));
}

export function scan({ axis, over, reverse = false, first, next }) {
  const lineThrough = func((...at) => {
    const line = [];
    let value;
    for (let step = 0; step < over.to - over.from; step++) {
      at[axis] = reverse ? over.to - 1 - step : over.from + step;
      value = step === 0 ? first(...at) : next(value, ...at);
      line[at[axis] - over.from] = value;
    }
    return line;
  });
  return (...at) => lineThrough(...at.with(axis, 0))[clamp(at[axis], over.from, over.to - 1) - over.from];
}

// Outputs: each knows its element count and the value of element `index` in memory order.

export function toImage(type, [width, height, depth], define) {
  const channels = depth ?? 1;
  const at = (index) => {
    const [c, pixel] = [index % channels, Math.floor(index / channels)];
    const point = [pixel % width, Math.floor(pixel / width)];
    const value = depth === undefined ? define(...point) : define(...point, c);
    return type(Array.isArray(value) ? value[c] : value);
  };
  return { type, length: width * height * channels, at, fields: { width, height, channels } };
}

export function toArray(type, shape, define) {
  const at = (index) => {
    const point = shape.map((extent, i) => Math.floor(index / shape.slice(i + 1).reduce((a, b) => a * b, 1)) % extent);
    return type(define(...point));
  };
  return { type, length: shape.reduce((a, b) => a * b, 1), at, fields: { shape } };
}

export function toFrame(format, [width, height], { y, u, v }) {
  if (format !== "I420") throw new Error(`the reference writes I420 only, not ${format}`);
  const half = [Math.ceil(width / 2), Math.ceil(height / 2)];
  const planes = [toImage(u8, [width, height], y), toImage(u8, half, u), toImage(u8, half, v)];
  const at = (index, [plane, ...rest] = planes) =>
    index < plane.length ? plane.at(index) : at(index - plane.length, rest);
  return { type: u8, length: planes.reduce((n, plane) => n + plane.length, 0), at, fields: { format, width, height } };
}

// Binding arguments

const EDGES = {
  clamp: (i, n) => clamp(i, 0, n - 1),
  repeat: (i, n) => ((i % n) + n) % n,
  mirror: (i, n) => (n === 1 ? 0 : n - 1 - Math.abs(EDGES.repeat(i, 2 * n - 2) - (n - 1))),
  symmetric: (i, n) => Math.min(EDGES.repeat(i, 2 * n), EDGES.repeat(-1 - i, 2 * n)),
};

function bindPlane(width, height, read, channels = 1) {
  const edge = (mode) =>
    function at(x, y, c) {
      if (c === undefined && channels > 1) return Array.from({ length: channels }, (_, each) => at(x, y, each));
      if (typeof mode !== "number") return read(EDGES[mode](x, width), EDGES[mode](y, height), c ?? 0);
      return x < 0 || y < 0 || x >= width || y >= height ? mode : read(x, y, c ?? 0);
    };
  return Object.assign(edge("clamp"), { width, height, edge });
}

const BINDERS = {
  scalar: ({ fallback }, value) => value ?? fallback,
  image: ({ channels = 1 }, { data, width, height }) =>
    bindPlane(width, height, (x, y, c) => data[(y * width + x) * channels + c], channels),
  array: (_, { data, shape }) => {
    const read = (...at) => {
      if (at.some((i, d) => i < 0 || i >= shape[d])) throw new RangeError(`[${at}] is outside shape [${shape}]`);
      return data[at.reduce((offset, i, d) => offset * shape[d] + i, 0)];
    };
    return Object.assign(read, { shape });
  },
  frame: ({ format }, { data, width, height }) => {
    if (format !== "NV12") throw new Error(`the reference reads NV12 only, not ${format}`);
    const [w, h] = [Math.ceil(width / 2), Math.ceil(height / 2)];
    const chroma = (part) => bindPlane(w, h, (x, y) => data[width * height + 2 * (y * w + x) + part]);
    return { width, height, y: bindPlane(width, height, (x, y) => data[y * width + x]), u: chroma(0), v: chroma(1) };
  },
};

/** Maps `visit` over the leaves of a nested input declaration, beside the matching parts of `values`. */
export function mapInputs(inputs, values, visit) {
  if (inputs.kind) return visit(inputs, values);
  if (Array.isArray(inputs)) return inputs.map((part, i) => mapInputs(part, values?.[i], visit));
  return Object.fromEntries(Object.entries(inputs).map(([key, part]) => [key, mapInputs(part, values?.[key], visit)]));
}

export const evaluate = ({ inputs, body }, args) =>
  body(mapInputs(inputs, args, (leaf, value) => BINDERS[leaf.kind](leaf, value)));
