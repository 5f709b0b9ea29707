// biome-ignore-all lint: these use JavaScript's odd corners on purpose
"use calotype";

// Each takes a per-pixel u8 `a`, i16 `b` and f64 `r`, and must give what it gives for plain numbers.

const SQUARES = Array.from({ length: 256 }, (_, i) => i * i);
const DITHER = [
  [0, 8, 2, 10],
  [12, 4, 14, 6],
  [3, 11, 1, 9],
  [15, 7, 13, 5],
];
const PALETTE = Array.from({ length: 8 }, (_, i) => ({ colour: [i, 2 * i, 300 - i], weight: i / 4 }));
const HALVES = Float64Array.from({ length: 9 }, (_, i) => i / 3);

export const integers = (a, b) => [
  a + b,
  a - b * 3,
  -a * b,
  b ** 3,
  b % 7,
  b % -7,
  Math.abs(b),
  Math.sign(b),
  2 ** (a & 7),
];
export const roundings = (a, b) =>
  [Math.floor, Math.ceil, Math.round, Math.trunc].flatMap((f) =>
    [b / 2, b / 7, b / -4, b / (a + 1), b / (2 * a - 255)].map(f),
  );
export const truncation = (a, b, r) => [
  (b / 3) | 0,
  ~~(b / (a + 1)),
  r | 0,
  (r * 1e9) | 0,
  (r * 1e9) >>> 0,
  (2 ** 31 + r * 0) | 0,
];
export const bits = (a, b) => [
  a & b,
  a | b,
  a ^ b,
  ~b,
  b << 20,
  b >> 3,
  b >>> 3,
  a << b,
  b >> a,
  b >>> a,
  Math.imul(b << 15, 0x9e3779b1),
  Math.clz32(b),
  0xffffffff & b,
];
export const comparisons = (a, b, r) => [
  a < b,
  a >= 7.5,
  7.5 > a,
  a === 3,
  a !== b,
  a == true,
  a === true,
  a / 255 > 0.2,
  a / 10 === 0.3,
  a / 3 <= b / 7,
  b / a > 2,
  r < a,
  r !== r,
  a == null,
  a === "3",
];
export const reals = (a, b, r) => [
  r * a + 0.1,
  r / b,
  r % 3,
  r ** 2,
  r ** -2,
  r ** 9,
  Math.sqrt(r),
  Math.atan2(r, b),
  Math.hypot(r, a, 2),
  Math.min(r, a, 9),
  Math.round(r),
  Math.sign(r),
  Math.exp(r / 99),
];
export const predicates = (a, b, r) => [
  Number.isNaN(r),
  isFinite(r),
  Number.isInteger(r),
  Number.isInteger(a / 2),
  Boolean(r),
  Number(a > 3),
  typeof a === "number",
  typeof (a > 1) === "boolean",
  a instanceof Object,
  Array.isArray(a),
];
export const logic = (a, b, r) => [
  a && b,
  a || b,
  r || 5,
  !a,
  !!r,
  (a > 9 && b) + 1,
  (a > 9 && b) === false,
  a ?? 4,
  (a > 9 ? undefined : a) ?? -1,
  a > 3 === b > 3,
  a & 1 && b > 0 ? 1 : 2,
];

export function quotientThroughVariables(a, b) {
  let q = 7;
  if (a > 100) q = (b * 65537 * 49) / 49;
  else if (a > 9) q = b / 3;
  return [Math.floor(q), q > 2];
}

export function earlyReturns(a, b) {
  let bonus = 1;
  if (a < 10) return [0, bonus];
  bonus += a;
  if (b < 0) {
    if (a & 1) return [1, bonus];
    bonus *= 2;
  } else if (b > 100) {
    bonus = -1;
  } else return [2, b];
  return [3, bonus];
}

export function switches(a, b) {
  let total = 0;
  switch (a % 6) {
    case 0:
      total += 1;
    case 1:
      total += 10;
      break;
    default:
      total = 7;
    case b & 3:
      if (b < 0) break;
      total += 100;
      break;
    case 5:
      return -1;
  }
  return total;
}

export function switchWithoutDefault(a) {
  switch (a & 1) {
    case 0:
      return 5;
    case 1:
      return 6;
  }
}

export function elementsAndFields(a, b) {
  const state = { low: 0, list: [1, 2, 3] };
  const alias = state.list;
  if (a > b) state.low = a;
  else alias[1] += b;
  state.list[a % 3] *= 2;
  state.list[0]++;
  return [state.low, ...alias, alias[a % 3], alias.at((a % 3) - 2)];
}

export function swaps(a, b) {
  const list = [a, b, 50, a ^ 85];
  for (let i = 0; i < 4; i++)
    for (let j = 0; j < 3 - i; j++) if (list[j] > list[j + 1]) [list[j], list[j + 1]] = [list[j + 1], list[j]];
  let [low, high] = [a, b];
  if (low > high) ({ low, high } = { low: high, high: low });
  return [...list, low, high];
}

export function logicalAssignment(a, b) {
  let [p, q, s] = [a & 1, b & 2, undefined];
  p ||= b;
  q &&= a;
  if (a > 50) s = 3;
  s ??= 9;
  var late = 1;
  if (b > 0) var late = 2;
  return [p, q, s, late];
}

export function closuresAssign(a, b) {
  let count = 0;
  const bump = (by) => (count += by);
  [1, 2, 3].forEach((k) => {
    if (a % k === 0) bump(k);
  });
  b > 0 && bump(100);
  return count;
}

export const tables = (a, b) => [
  SQUARES[a],
  SQUARES.map((square) => square % 3 === 0)[a] === true,
  DITHER[a & 3][b & 3],
  DITHER[2][a & 3],
  ...PALETTE[a >> 5].colour,
  PALETTE[a & 7].weight,
  HALVES[a % 9],
  a < 4 ? DITHER[0][a] : -1,
  (b > 0 ? SQUARES : SQUARES.toReversed())[a],
];
export const chosenFunctions = (a, b) => [
  (a > 9 ? Math.min : Math.max)(a, b),
  [(v) => v + 1, (v) => v * 2, Math.abs][a % 3](b),
];
export const searches = (a, b) => [[3, 50, 7].some((v) => v > a), [a, b].every((v) => v > 5)];

export function collatz(a) {
  let steps = 0;
  for (let n = a + 1; n !== 1; steps++) n = n % 2 === 0 ? n >> 1 : (3 * n + 1) % 1000003;
  return steps;
}

export function escapeTime(a, b, r) {
  let [z, count] = [[0, 0], 0];
  while (count < 200 && z[0] ** 2 + z[1] ** 2 < 4) {
    z = [z[0] ** 2 - z[1] ** 2 + r / 64, 2 * z[0] * z[1] + (r * 0 + a) / 256];
    count++;
  }
  return count;
}

export function breakAndContinue(a, b) {
  let [total, i] = [0, 0];
  for (i = 0; i < a; i++) {
    if (i % 3 === 0) continue;
    if (total > b) break;
    total += i;
  }
  return [total, i];
}

export function unrolledJumps(a, b) {
  let total = 0;
  for (const k of [5, 9, 2, 40]) {
    if (a % k === 0) continue;
    if (b > k * 9) break;
    if (b === -k) return -1;
    total += k;
  }
  return total;
}

export function labels(a, b) {
  let found = 0;
  outer: for (let i = 0; i < a % 7; i++) {
    for (let j = 0; j < (b & 7); j++) {
      if (j > i) continue outer;
      if (i * j === 6) break outer;
      if (i + j === 9) return -5;
      found += i + j + 1;
    }
    found += 100;
  }
  done: {
    if (a > 99) break done;
    found += 1000;
  }
  return found;
}

export function returnsFromLoop(a) {
  for (let i = 0; i < 256; i++) if (SQUARES[i] > a * 9) return [i, SQUARES[i + 200 > 255 ? 0 : i]];
  return [-1, -1];
}

export function endlessUntilReturn(a) {
  let n = 0;
  while (true) {
    if (n * n >= a) return n;
    n++;
  }
}

export function testsThatAssign(a) {
  let [n, total] = [a % 9, 0];
  while (n-- > 0) total += n;
  do total += 2;
  while (total < a);
  return [n, total];
}

export function stateInArrays(a, b) {
  const bins = [0, 0, 0, 0, 0];
  let [flag, best] = [false, undefined];
  for (let i = 0; i < a % 11; i++) {
    bins[(i * i + (b & 3)) % 5] += 1;
    flag = !flag;
    if (best === undefined || i % 4 > best) best = i % 4;
  }
  return [...bins, flag, best ?? -1];
}

export function longLoops(a) {
  let [total, weighted, best] = [0, 0, Infinity];
  for (let i = 0; i < 3000; i++) total += i ^ a;
  for (let i = 0; i < 100; i++) weighted += (a + 1) * 2 ** (i % 40);
  for (let i = 0; i < a % 5; i++) best = Math.min(best, a - i);
  const pushed = [];
  for (let i = 0; i < 100; i++) pushed.push(a + i);
  return [total, weighted, pushed[99], best];
}

export function eachTripHasItsOwnCounter(a) {
  const getters = [];
  for (let i = 0; i < 3; i++) getters.push(() => i * a);
  return getters.map((get) => get());
}

class Vector {
  #scale = 1;
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }
  get length() {
    return this.#sum() * this.#scale;
  }
  set scale(value) {
    this.#scale = value;
  }
  #sum() {
    return this.x > this.y ? this.x : this.x + this.y;
  }
}

export function classes(a, b) {
  const vector = new Vector(a, b);
  if (b > 0) vector.scale = 3;
  return vector?.length;
}

export function generators(a, b) {
  function* taps() {
    for (let k = 1; k < 4; k++) yield a > k ? a * k : b;
  }
  return [...taps()];
}

export function restAndDefaults(a, b) {
  const pick = (first, second = a + 1, ...others) => {
    if (first > 9) others[0] = second;
    return others[0];
  };
  return [pick(a, undefined, b), pick.call(null, b, 2, 3), pick.bind(null, a)(4, 5), Math.max.apply(null, [a, b])];
}

export function sometimesMissing(a, b) {
  let best = null;
  for (let i = 0; i < a % 5; i++) {
    const distance = Math.abs(b - 9 * i);
    if (best === null || distance < best.distance) best = { distance, i };
  }
  let colour;
  if (a < 9) colour = [1, 2, b];
  else if (a >= 9) colour = [a, a, 0];
  const [red, , blue] = colour;
  return [best ? best.i : -1, best?.distance ?? -1, red, blue, colour.map((each) => 2 * each)[1]];
}

export function pixelWithoutDefault(a, b) {
  switch (a & 1) {
    case 0:
      return [a, b];
    case 1:
      return [b, a];
  }
}
