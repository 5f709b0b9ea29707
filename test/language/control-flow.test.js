"use calotype";
import fc from "fast-check";
import { minifySync } from "vite";
import { expect, test } from "vitest";
import { f64, image, pipeline, toImage, u8 } from "../../src/language/index.ts";
import { resultOf, row, valuesOf } from "./support.ts";

const PLACES = ["p", "q", "list[0]", "list[1]", "list[a % 3]", "object.field", "pair[0]"];

/** Writes a function whose statements nest at random. `draw(n)` gives a whole number below `n`. */
function randomFunction(draw) {
  const oneOf = (options) => options[draw(options.length)];
  const value = (counters) => oneOf([...PLACES, ...counters, "a", "b", `${draw(9)}`]);
  const sum = (counters) => `(${value(counters)} ${oneOf(["+", "^", "* 3 +"])} ${value(counters)}) % 97`;
  const condition = (counters) =>
    oneOf([
      `${value(counters)} > ${value(counters)}`,
      `${sum(counters)} & 1`,
      `a & ${1 + draw(7)} && ${sum(counters)} < 40`,
    ]);

  function block(depth, counters, jumps) {
    return `{ ${Array.from({ length: 1 + draw(3) }, () => statement(depth, counters, jumps)).join(" ")} }`;
  }

  function statement(depth, counters, jumps) {
    const [counter, label] = [`i${depth}`, `l${depth}`];
    const inner = (...more) => block(depth + 1, counters, [...jumps, ...more]);
    const body = () =>
      block(depth + 1, [...counters, counter], [...jumps, "break", "continue", `break ${label}`, `continue ${label}`]);
    const limit = () => oneOf(["2", "3", "b % 4", "(a & 1) + 1", depth === 0 ? "20" : "1"]);
    const simple = [
      () => `${oneOf(PLACES.slice(0, -1))} = ${sum(counters)};`,
      () => `${condition(counters)} ? (p = ${sum(counters)}) : q++;`,
      () => `pair = [pair[1], ${sum(counters)}];`,
      () => `if (${condition(counters)}) ${oneOf(jumps)};`,
      () => `{ const local = [${value(counters)}]; if (${condition(counters)}) local[0] = 5; q = local[0]; }`,
    ];
    const nested = [
      () => `if (${condition(counters)}) ${inner()} else ${inner()}`,
      () => `if (${condition(counters)}) ${inner()} else { ${inner()} ${oneOf(jumps)}; }`,
      () => `${label}: for (let ${counter} = 0; ${counter} < ${limit()}; ${counter}++) ${body()}`,
      () => `{ let ${counter} = 0; ${label}: while (${counter}++ < ${limit()}) ${body()} p = ${counter}; }`,
      () => `{ let ${counter} = 0; ${label}: do ${body()} while (++${counter} < ${limit()}); }`,
      () => `${label}: for (const ${counter} of [1, b]) ${body()}`,
      () => `${label}: ${inner(`break ${label}`)}`,
      () =>
        `switch (${value(counters)} % 3) { case 0: ${inner("break")} default: ${inner()} break; case 2: ${inner()} }`,
      () => `q = (() => { ${block(depth + 1, counters, ["return p"])} return 4; })();`,
    ];
    return oneOf(depth < 3 ? [...simple, ...nested] : simple)();
  }

  return `function result(a, b) {
    let [p, q, pair] = [1, b, [0, a]];
    const [list, object] = [[0, a, 2], { field: 3 }];
    const returned = (() => { ${block(0, [], ["return q + 1", "return 7"])} return -1; })();
    return [returned, p, q, ...list, object.field, ...pair];
  }`;
}

const points = fc.sample(fc.tuple(fc.nat(255), fc.nat(40)), { seed: 2, numRuns: 12 });
const args = {
  a: row(
    "u8",
    points.map(([a]) => a),
  ),
  b: row(
    "u8",
    points.map(([, b]) => b),
  ),
};

test("random branches, loops and jumps mean what they mean in JavaScript", () => {
  const property = fc.property(fc.gen(), (generate) => {
    const text = randomFunction((count) => generate(fc.nat, count - 1));
    const [plain, traced] = [new Function(`${text}; return result;`)(), resultOf(`"use calotype"; ${text}`)];
    const made = pipeline({ a: image(u8), b: image(u8) }, ({ a, b }) =>
      toImage(f64, [a.width, 1, 9], (x, y) => traced(a(x, y), b(x, y))),
    );
    expect(valuesOf(made, args), text).toEqual(points.flatMap((point) => plain(...point)));
  });
  fc.assert(property, { seed: 3, numRuns: 80, unbiased: true, endOnFailure: true });
}, 120_000);

test("minifying transformed code changes nothing", () => {
  const text = `"use calotype";
    const lift = (v) => { let out = v; if (v < 100) out += 50; return out; };
    function result(a, b) { return lift(a) + lift(b); }`;
  const minified = resultOf(text, "module.js", (code) => minifySync("script.js", code, { module: false }).code);
  const made = pipeline({ a: image(u8), b: image(u8) }, ({ a, b }) =>
    toImage(f64, [a.width, 1], (x, y) => minified(a(x, y), b(x, y))),
  );
  expect(valuesOf(made, args)).toEqual(points.map(([a, b]) => a + b + (a < 100 ? 100 : 50)));
});
