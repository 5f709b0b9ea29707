// Prints src/math/coefficients.ts: minimax polynomials, by the Remez exchange in fixed-point BigInt arithmetic.
// Usage: node scripts/fit-polynomials.js | npx biome format --stdin-file-path=x.ts > src/math/coefficients.ts

const POINT = 400n;
const ONE = 1n << POINT;
const GRID = 1500;
const EXCHANGES = 8;

const fixed = (real) => BigInt(Math.round(real * 2 ** Number(POINT)));
const real = (value) => Number(value) / 2 ** Number(POINT);
const times = (a, b) => (a * b) / ONE;
const over = (a, b) => (a * ONE) / b;

/** The sum of a series in `x`, where `ratio(n)` is coefficient `n` over the one before, as a fraction. */
function series(first, ratio, x) {
  let total = 0n;
  for (let term = first, n = 1n; term !== 0n; n++) {
    total += term;
    const [above, below] = ratio(n);
    term = (times(term, x) * above) / below;
  }
  return total;
}

/** Euler's series, since Taylor's hardly converges near 1. */
function atanTail(z) {
  const quotient = series(over(ONE, ONE + z), (n) => [2n * n, 2n * n + 1n], over(z, ONE + z));
  return over(quotient - ONE, z);
}

const sinTail = (z) => series(-ONE / 6n, (n) => [-1n, (2n * n + 2n) * (2n * n + 3n)], z);
const cosTail = (z) => series(-ONE / 2n, (n) => [-1n, (2n * n + 1n) * (2n * n + 2n)], z);

const atanh = {
  tail: (z) => series((2n * ONE) / 3n, (n) => [2n * n + 1n, 2n * n + 3n], z),
  span: [0, 0.1717 ** 2],
  weight: (z) => z / 2,
};

// `tail` is the function that P stands for, and `weight` turns an error in it into a relative error of the whole.
const FITS = {
  exp: {
    meaning: "eʳ = 1 + r + r² P(r), for |r| ≤ ln(2) / 2",
    tail: (r) => series(ONE / 2n, (n) => [1n, n + 2n], r),
    span: [-0.347, 0.347],
    weight: (r) => (r * r + 0.001) / Math.exp(r),
    terms: { f32: 5, f64: 11 },
  },
  log: { meaning: "2 atanh(s) = 2s + s³ P(s²), for |s| ≤ 3 − √8", ...atanh, terms: { f32: 3, f64: 7 } },
  preciseLog: { meaning: "The same, with the further digits that a power needs", ...atanh, terms: { f32: 4 } },
  preciseLogPastCube: {
    meaning: "2 atanh(s) = 2s + 2s³ / 3 + s⁵ P(s²), for |s| ≤ 3 − √8",
    tail: (z) => series((2n * ONE) / 5n, (n) => [2n * n + 3n, 2n * n + 5n], z),
    span: atanh.span,
    weight: (z) => (z * z) / 2,
    terms: { f64: 8 },
  },
  sin: {
    meaning: "sin(r) = r + r³ P(r²), for |r| ≤ π / 4",
    tail: sinTail,
    span: [0, 0.787 ** 2],
    weight: (z) => z,
    terms: { f32: 3, f64: 6 },
  },
  cos: {
    meaning: "cos(r) = 1 + r² P(r²), for |r| ≤ π / 4",
    tail: cosTail,
    span: [0, 0.787 ** 2],
    weight: (z) => z / Math.cos(Math.sqrt(z)),
    terms: { f32: 4, f64: 7 },
  },
  tan: {
    meaning: "tan(r) = r + r³ P(r²), for |r| ≤ π / 4",
    tail: (z) => over(sinTail(z) - cosTail(z), ONE + times(z, cosTail(z))),
    span: [0, 0.787 ** 2],
    weight: (z) => z ** 1.5 / Math.tan(Math.sqrt(z)),
    terms: { f32: 7, f64: 14 },
  },
  asin: {
    meaning: "asin(s) = s + s³ P(s²), for |s| ≤ 1 / 2",
    tail: (z) => series(ONE / 6n, (n) => [(2n * n + 1n) ** 2n, (2n * n + 2n) * (2n * n + 3n)], z),
    span: [0, 0.25],
    weight: (z) => z,
    terms: { f32: 5, f64: 12 },
  },
  atan: {
    meaning: "atan(t) = t + t³ P(t²), for |t| ≤ 1",
    tail: atanTail,
    span: [0, 1],
    weight: (z) => z ** 1.5 / Math.atan(Math.sqrt(z)),
    terms: { f32: 8, f64: 20 },
  },
};

/** Gauss-Jordan elimination. Each row ends in its right-hand side. */
function solve(rows) {
  for (const [index, pivot] of rows.entries()) {
    for (const row of rows.filter((each) => each !== pivot)) {
      const factor = over(row[index], pivot[index]);
      for (const column of row.keys()) row[column] -= times(factor, pivot[column]);
    }
  }
  return rows.map((row, index) => over(row.at(-1), row[index]));
}

function errorAt({ x, value, weight }, coefficients) {
  return real(coefficients.reduceRight((total, each) => times(total, x) + each, 0n) - value) * weight;
}

/** The `count` samples of alternating error that the next exchange levels, if there are as many. */
function peaksOf(samples, coefficients, count) {
  const peaks = [];
  for (const sample of samples) {
    const [error, last] = [errorAt(sample, coefficients), peaks.at(-1)];
    if (last === undefined || error < 0 !== last.error < 0) peaks.push({ ...sample, error });
    else if (Math.abs(error) > Math.abs(last.error)) Object.assign(last, sample, { error });
  }
  while (peaks.length > count) peaks.splice(Math.abs(peaks[0].error) < Math.abs(peaks.at(-1).error) ? 0 : -1, 1);
  return peaks;
}

function remez(samples, count) {
  let nodes = Array.from(
    { length: count + 1 },
    (_, index) => samples[Math.floor(((index + 0.5) * GRID) / (count + 1))],
  );
  let coefficients;
  for (let round = 0; round < EXCHANGES; round++) {
    const rows = nodes.map(({ x, value, weight }, index) => {
      const powers = [ONE];
      while (powers.length < count) powers.push(times(powers.at(-1), x));
      return [...powers, fixed((-1) ** index / weight), value];
    });
    coefficients = solve(rows).slice(0, count);
    nodes = peaksOf(samples, coefficients, count + 1);
  }
  return coefficients;
}

/** The shortest decimal that rounds to the same value. */
function spell(value, round) {
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (round(short) === round(value)) return short;
  }
}

function bestCoefficients(name, { tail, span: [low, high], weight }, type, count) {
  const samples = Array.from({ length: GRID }, (_, index) => {
    const x = low + ((high - low) * (1 - Math.cos((Math.PI * (index + 0.5)) / GRID))) / 2;
    return { x: fixed(x), value: tail(fixed(x)), weight: weight(x) };
  });
  const round = type === "f32" ? Math.fround : Number;
  const coefficients = remez(samples, count).map((each) => round(real(each)));
  const worst = Math.max(...samples.map((sample) => Math.abs(errorAt(sample, coefficients.map(fixed)))));
  console.error(`${name} in ${type}: relative error 2^${Math.log2(worst).toFixed(1)}`);
  return coefficients.map((each) => spell(each, round));
}

console.log(
  "// Written by scripts/fit-polynomials.js. Each list holds the coefficients of P, the constant one first.\n",
);
console.log("export const COEFFICIENTS = {");
for (const [name, target] of Object.entries(FITS)) {
  const lists = Object.entries(target.terms).map(
    ([type, count]) => `${type}: [${bestCoefficients(name, target, type, count)}]`,
  );
  console.log(`/** ${target.meaning}. */\n${name}: { ${lists} },`);
}
console.log("} as const;");
