"use calotype";
import { f64, func, maximum, range, scalar, scan, sum, toArray, toImage, u8 } from "calotype";
import { formulas, program } from "./inputs.js";

/** Never ends for 0. */
export function collatzSteps(start) {
  let steps = 0;
  for (let n = start; n !== 1; steps++) n = n % 2 === 0 ? Math.floor(n / 2) : 3 * n + 1;
  return steps;
}

function escapeTime(re, im, limit) {
  let [x, y] = [0, 0];
  for (let n = 0; n < limit; n++) {
    if (x * x + y * y > 4) return n;
    [x, y] = [x * x - y * y + re, 2 * x * y + im];
  }
  return limit;
}

function search(list, wanted) {
  let [low, high] = [0, list.shape[0] - 1];
  while (low <= high) {
    const middle = (low + high) >> 1;
    if (list(middle) === wanted) return middle;
    if (list(middle) < wanted) low = middle + 1;
    else high = middle - 1;
  }
  return -1 - low;
}

function greatestDivisor(first, second) {
  let [a, b] = [first, second];
  while (b) [a, b] = [b, a % b];
  return a;
}

function modularPower(base, exponent) {
  let result = 1;
  for (let [square, rest] = [base, exponent]; rest > 0; rest >>= 1) {
    if (rest & 1) result = (result * square) % 1000003;
    square = (square * square) % 1000003;
  }
  return result;
}

function insertionSorted(given) {
  const values = [...given];
  for (let next = 1; next < values.length; next++) {
    const value = values[next];
    let at = next;
    for (; at > 0 && values[at - 1] > value; at--) values[at] = values[at - 1];
    values[at] = value;
  }
  return values;
}

const SQUARES = Uint16Array.from({ length: 256 }, (_, index) => index * index);
const PALETTE = Array.from({ length: 16 }, (_, index) => [index, 2 * index, 9 * index]);
const SHORT = [3, 1, 4, 1, 5, 9];

export const exact = {
  "loops with no bound": formulas(({ grey, word, lut, three }) => {
    const steps = func((x, y) => collatzSteps(word(x, y)));
    return [
      (x, y) => (word(x, y) > 0 ? steps(x, y) : -1),
      (x, y) => search(lut, grey(x, y)),
      (x, y) => greatestDivisor(word(x, y), grey(x, y)) + modularPower(grey(x, y), word(x, y)),
      (x) => {
        let count = 0;
        while (count < 4997 + three - (x % 9)) count++;
        return count;
      },
    ];
  }),
  "a loop in f64": formulas(({ three }) => [(x, y) => escapeTime(f64(x) / 32 - 2, f64(y) / 16 - 0.5, 9 * three)]),
  "nested loops and jumps": formulas(({ grey, three }) => [
    (x, y) => {
      let [total, count] = [0, 0];
      for (let j = -three; j <= three; j++) {
        for (let i = -three; i <= three; i++) {
          if (i * i + j * j > three * three) continue;
          total += grey(x + i, y + j);
          count++;
        }
      }
      return Math.round(total / count);
    },
    (x, y) => {
      rows: for (let j = 0; j < grey(x, y) % 5; j++) {
        for (let i = 0; i < 20; i++) {
          if (grey(x + i, y + j) > 240) return i + 100 * j;
          if (grey(x + i, y + j) < 10) continue rows;
        }
      }
      return -1;
    },
  ]),
  "loops that steer their reads of a stage": formulas(({ grey, width }) => {
    const column = func((x, y) => grey(x, y - 1) + grey(x, y) + grey(x, y + 1));
    return [
      (x, y) => {
        let end = x;
        while (end < width && column(end, y) > 300) end++;
        return end - x;
      },
      (x, y) => sum(range(-(grey(x, y) >> 5), 2), (i) => column(x + i, y - i)),
    ];
  }),
  "switch and local arrays": formulas(({ grey }) => [
    (x, y) => {
      let value = 1;
      switch (grey(x, y) % 7) {
        case 0:
        case 1:
          value += 2;
          break;
        case 3:
          return -4;
        default:
          value *= x;
      }
      return value;
    },
    (x, y) => insertionSorted([0, 1, 2, 3, 4].map((i) => grey(x + i, y)))[2],
    (x, y) => {
      const counts = [0, 0, 0, 0];
      for (let i = -2; i <= 2; i++) counts[grey(x + i, y) >> 6]++;
      return maximum(range(4), (bin) => 4 * counts[bin] + bin);
    },
  ]),
  tables: program(({ grey, out }) => [
    out(f64, (x, y) => SQUARES[grey(x, y)] + [2 ** 30, -5, 2 ** 22, 3, 4][grey(x, y) % 5]),
    out(u8, (x, y) => PALETTE[grey(x, y) >> 4], 3),
  ]),
  "a table of integers that is held in f64": formulas(({ grey }) => [
    (x, y) => SQUARES[grey(x, y)] + [2 ** 40, -5, 2 ** 52, 3, 4][grey(x, y) % 5],
  ]),
  "reads in branches not taken": formulas(({ grey, int, lut, zero }) => {
    const mapped = func((x, y) => lut(grey(x, y)));
    const guarded = (x, y) => (grey(x, y) < lut.shape[0] ? mapped(x, y) : -1);
    return [
      (x, y) => guarded(x, y) + guarded(x + 1, y),
      (x, y) => (grey(x, y) < SHORT.length ? SHORT[grey(x, y)] : 0),
      (x, y) => int(x, y) >= 0 && int(x, y) < 100 && lut(int(x, y)) > 9,
      () => (zero ? lut(-1) : 4) + sum(range(zero), (i) => lut(i + 1000)),
    ];
  }),
  "sizes and bounds from Math functions": program(({ grey, width, height, gain }) => {
    const turned = Math.ceil(Math.abs(width * Math.cos(gain)) + Math.abs(height * Math.sin(gain)));
    const reach = Math.round(Math.exp(gain));
    const totals = scan({ axis: 0, over: range(reach), first: grey, next: (total, x, y) => total + grey(x, y) });
    return [
      toImage(f64, [turned, Math.ceil(Math.hypot(3 * height, 4 * height))], (x, y) => totals(x, y + reach)),
      toArray(u8, [2 ** Math.ceil(Math.log2(width + 3))], (i) => i),
    ];
  }),
  "sizes from a table": program(
    ({ grey, width, preset }) => [
      toImage(u8, [width * [1, 2, 4][preset], 2], grey),
      toArray(u8, [SHORT[preset + 3], 2], grey),
    ],
    { preset: scalar(u8, 1) },
  ),
};

/** Each reads outside an array somewhere in an image that has a pixel of 255. */
export const outOfRange = {
  "an array": formulas(({ grey, lut }) => [(x, y) => lut(grey(x, y))]),
  "an array, in a branch that is taken": formulas(({ grey, lut }) => [(x, y) => (grey(x, y) > 9 ? lut(100) : 0)]),
  "an array, times zero": formulas(({ grey, lut }) => [(x, y) => lut(grey(x, y)) * 0]),
  "an array, in a test that its range decides": formulas(({ grey, lut }) => {
    const mapped = func((x, y) => lut(grey(x, y)));
    return [(x, y) => mapped(x, y) < 300];
  }),
  "a table": formulas(({ grey }) => [(x, y) => SHORT[grey(x, y)]]),
  "a table of equal entries": formulas(({ grey }) => [(x, y) => [1, 1, 1][grey(x, y)]]),
  "a table of one entry": formulas(({ grey }) => [(x, y) => [x][grey(x, y)]]),
  "a table of sizes": program(({ three }) => toArray(u8, [[1, 2, 4][three]], () => 1)),
  "a channel": formulas(({ grey, rgb }) => [(x, y) => rgb(x, y, grey(x, y) % 4)]),
};
