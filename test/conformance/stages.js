"use calotype";
import {
  clamp,
  f32,
  f64,
  func,
  i16,
  i32,
  maximum,
  mix,
  range,
  scan,
  scatter,
  sum,
  toArray,
  toFrame,
  toImage,
  u8,
} from "calotype";
import { collatzSteps } from "./code.js";
import { formulas, program } from "./inputs.js";

function runningTotal(f, axis, length, reverse = false) {
  return scan({ axis, over: range(length), reverse, first: f, next: (total, ...at) => total + f(...at) });
}

export const exact = {
  "edge rules": formulas(({ grey, short }) =>
    ["clamp", "repeat", "mirror", "symmetric", -7].map((rule) => {
      const src = grey.edge(rule);
      return (x, y) => src(x - 5, y + 3) + 256 * src(x + 1, y - 1) + 65536 * src(short(x, y), 3 * x - y);
    }),
  ),
  "stages read at unbounded indices": formulas(({ grey, word, int, uint, gain }) => {
    const pair = func((x, y) => grey(x, y) + grey(x + 1, y) + x);
    const scramble = func((v) => (7 * v + 3) % 1001);
    const step = i32(clamp(gain, 1, 4));
    return [
      (x, y) => pair(int(x, y), int(x, y + 1)),
      (x, y) => scramble(scramble(uint(x, y) * word(x, y))),
      (x, y) => pair(x, y * step) + pair(x, y * step + 1),
    ];
  }),
  "flips, pyramids and pixel centres": formulas(({ grey, width }) => {
    const down = (f) => func((x, y) => f(2 * x - 1, 2 * y) + f(2 * x, 2 * y + 1));
    const up = (f) => func((x, y) => f(x >> 1, y >> 1) + f((x + 1) >> 1, (y + 1) >> 1));
    return [
      (x, y) => grey(width - 1 - x, y) + 256 * grey(y, x),
      up(up(down(down(grey)))),
      (x, y) => {
        const at = (x + 0.5) / 2 - 0.5;
        return mix(grey(Math.floor(at), y), grey(Math.floor(at) + 1, y), at - Math.floor(at));
      },
    ];
  }),
  channels: program(({ rgb, three, out }) => [
    out(u8, rgb, 3),
    out(i16, (x, y, c) => (c < 3 ? rgb(x, y, c) : c === 6 ? -1 : rgb(x + 1, y, c - 3) - rgb(x - 1, y, c - 3)), 7),
    out(u8, (x, y, c) => sum(range(-three, three + 1), (i) => rgb(x + i, y, c)) / (2 * three + 1), 3),
  ]),
  scans: program(({ grey, rgb, lut, int, width, height, out }) => {
    const area = runningTotal(runningTotal(grey, 0, width), 1, height);
    const below = runningTotal(lut, 0, lut.shape[0]);
    const brightest = scan({
      axis: 1,
      over: range(-2, height + 1),
      first: (x, y) => [grey(x, y), y],
      next: (best, x, y) => (grey(x, y) > best[0] ? [grey(x, y), y] : best),
    });
    return [
      out(f64, (x, y) => area(x + 2, y + 2) - area(x - 3, y + 2) - area(x + 2, y - 3) + area(x - 3, y - 3)),
      out(f64, (x, y) => below(int(x, y))),
      out(f64, (x, y) => brightest(x - 1, y + 4), 2),
      out(f64, runningTotal(runningTotal(rgb, 0, width, true), 2, 3), 3),
    ];
  }),
  scatters: program(({ grey, rgb, word, short, width, height, out }) => {
    const all = [range(width), range(height)];
    const signed = scatter(all, (x, y) => ({ at: [short(x, y)], add: word(x, y) }));
    const joint = scatter(all, (x, y) => ({ at: [grey(x, y) >> 4, word(x, y) >> 13], add: [1, x] }));
    const perChannel = scatter(all, (c, x, y) => ({ at: [rgb(x, y, c) >> 2], add: 1 }));
    const perTile = scatter([range(8), range(8)], (x, y, i, j) => ({ at: [grey(8 * x + i, 8 * y + j) >> 3], add: 1 }));
    const tileRank = runningTotal((x, y, bin) => perTile(x, y, bin), 2, 32);
    const splat = scatter(all, (x, y) => ({ at: [x + (grey(x, y) >> 6), y - (grey(x, y) & 1)], add: grey(x, y) }));
    return [
      out(f64, (x, y) => signed(short(x, y)) + signed(x - 5) + splat(x, y)),
      out(f64, (x, y) => joint(x, y), 2),
      out(f64, (x, y, c) => perChannel(c, rgb(x, y, c) >> 2), 3),
      out(f64, (x, y) => tileRank(x >> 3, y >> 3, grey(x, y) >> 3)),
    ];
  }),
  "lines and bins that no pixel needs": formulas(({ grey, zero }) => {
    const steps = (y) => collatzSteps(grey(0, y));
    const [lines, never] = [runningTotal((_, y) => steps(y), 0, 4), runningTotal(() => collatzSteps(zero), 0, 2)];
    const bins = scatter(range(3), (y, i) => ({ at: [(steps(y) + i) & 3], add: 1 }));
    const binAt = func((x, y) => bins(y, x & 3));
    return [(x, y) => (grey(0, y) > 0 ? lines(x, y) + binAt(x, y) : -1), (x) => (zero > 0 ? never(x) : x)];
  }),
  "a chain of stencils after a loop with no bound": formulas(({ grey }) => {
    const spread = (f) => func((x, y) => Math.max(f(x - 1, y), f(x + 1, y), f(x, y - 1), f(x, y + 1)) - 1);
    const chain = () =>
      Array.from({ length: 6 }).reduce(
        spread,
        func((x, y) => collatzSteps(grey(x, y) + 1)),
      );
    const [always, masked] = [chain(), chain()];
    const steps = func((x, y) => collatzSteps(grey(x, y)));
    const guarded = (x, y) => (grey(x, y) > 0 ? steps(x, y) : 0);
    return [
      always,
      (x, y) => (grey(x, y) > 99 ? masked(x, y) : 0),
      (x, y) => Math.max(...Array.from({ length: 70 }, (_, i) => guarded(x + i - 9, y))),
    ];
  }),
  "a tree of outputs": program(({ grey, rgb, width, height, out }) => {
    const soft = func((x, y) => grey(x - 1, y) + grey(x, y) + grey(x + 1, y));
    const counts = scatter([range(width), range(height)], (x, y) => ({ at: [soft(x, y) >> 5], add: 1 }));
    const chroma = (c) => (x, y) => rgb(2 * x, 2 * y, c);
    return {
      levels: [out(i16, soft), toImage(u8, [(width + 1) >> 1, 2], (x, y) => soft(2 * x, y) / 3)],
      counts: toArray(i32, [24], (bin) => counts(bin)),
      more: {
        peak: toArray(i32, [], () => maximum(range(24), (bin) => counts(bin))),
        frame: toFrame("I420", [width, height], { y: (x, y) => soft(x, y) / 3, u: chroma(1), v: chroma(2) }),
      },
    };
  }),
};

export const approximate = {
  "a Gaussian of a run-time width": program(({ rgb, gain, out }) => {
    const taps = range(-Math.ceil(gain), Math.ceil(gain) + 1);
    const weight = func((i) => Math.exp((-i * i) / (2 * gain * gain)));
    const across = func((x, y, c) => sum(taps, (i) => weight(i) * rgb(x + i, y, c)));
    return out(f32, (x, y, c) => sum(taps, (j) => weight(j) * across(x, y + j, c)) / sum(taps, weight) ** 2, 3);
  }),
  "a recursive filter": program(({ grey, gain, width, out }) =>
    out(f32, scan({ axis: 0, over: range(width), first: grey, next: (last, x, y) => mix(last, grey(x, y), gain / 4) })),
  ),
};
