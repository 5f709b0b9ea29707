import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyOperator, canonicalInteger, type Scalar } from "../../src/base/meaning.ts";
import { ELEMENTARY, type Operator } from "../../src/ir/operators.ts";
import { integers, reals } from "./operands.ts";

const options = { seed: 1, numRuns: 500 };

const magnitude = (a: bigint) => (a > 0n ? a : -a);
const floorQuotient = (a: bigint, b: bigint) => a / b - (a % b !== 0n && a < 0n !== b < 0n ? 1n : 0n);

const ON_INTEGERS: Partial<Record<Operator, (a: bigint, b: bigint) => bigint | boolean>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  neg: (a) => -a,
  abs: magnitude,
  min: (a, b) => (a + b - magnitude(a - b)) / 2n,
  max: (a, b) => (a + b + magnitude(a - b)) / 2n,
  div: (a, b) => b && floorQuotient(a, b),
  mod: (a, b) => b && a - b * floorQuotient(a, b),
  rem: (a, b) => b && a % b,
  bitAnd: (a, b) => a & b,
  bitOr: (a, b) => a | b,
  bitXor: (a, b) => a ^ b,
  eq: (a, b) => a === b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
};

const ON_REALS: Partial<Record<Operator, (a: number, b: number) => number>> = {
  ...Object.fromEntries(
    [...ELEMENTARY, "abs", "min", "max", "sqrt", "floor", "ceil", "trunc", "round"].map((op) => [
      op,
      Reflect.get(Math, op),
    ]),
  ),
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  divide: (a, b) => a / b,
  fmod: (a, b) => a % b,
  neg: (a) => -a,
  eq: (a, b) => Number(a === b),
  lt: (a, b) => Number(a < b),
  le: (a, b) => Number(a <= b),
  // The addition leaves no room for a fraction, so the machine rounds it off.
  nearest: (a) => (Math.abs(a) < 2 ** 52 ? Math.sign(a) * (Math.abs(a) + 2 ** 52 - 2 ** 52) : a),
};

describe("integers", () => {
  const onIntegers = (op: Operator, ...operands: Scalar[]) => applyOperator(op, "int", operands);

  test.each(Object.entries(ON_INTEGERS))("%s agrees with BigInt", (op, expected) => {
    const property = fc.property(integers, integers, (a, b) => {
      expect(onIntegers(op as Operator, a, b)).toBe(canonicalInteger(BigInt(expected(BigInt(a), BigInt(b)))));
    });
    fc.assert(property, options);
  });

  test("shifts multiply and divide", () => {
    const property = fc.property(integers, fc.nat(63), (a, count) => {
      expect(onIntegers("shl", a, count)).toBe(canonicalInteger(BigInt(a) * 2n ** BigInt(count)));
      expect(onIntegers("shr", a, count)).toBe(canonicalInteger(floorQuotient(BigInt(a), 2n ** BigInt(count))));
    });
    fc.assert(property, options);
  });

  test("wrap and clz agree with typed arrays and Math", () => {
    const property = fc.property(integers, (a) => {
      const low = Number(BigInt(a) & 0xffffffffn);
      const wrapped = [Int8Array, Int16Array, Int32Array].map((Storage) => Storage.of(low)[0]);
      expect([8, 16, 32].map((bits) => onIntegers("wrap", a, bits))).toEqual(wrapped);
      expect(onIntegers("clz", low)).toBe(Math.clz32(low));
    });
    fc.assert(property, options);
  });

  test("round once on the way to f32", () => {
    const half = 2n ** 60n + 2n ** 36n;
    const expected = [2 ** 60, 2 ** 60, 2 ** 60 + 2 ** 37];
    expect([half - 1n, half, half + 1n].map((value) => onIntegers("toF32", value))).toEqual(expected);
    expect([1n - half, -half, -1n - half].map((value) => -onIntegers("toF32", value))).toEqual(expected);
  });
});

describe.each(["f32", "f64"] as const)("%s", (type) => {
  const Storage = type === "f32" ? Float32Array : Float64Array;

  test.each(Object.entries(ON_REALS))("%s agrees with JavaScript", (op, expected) => {
    const property = fc.property(reals(type), reals(type), (a, b) => {
      expect(applyOperator(op as Operator, type, [a, b])).toBe(Storage.of(expected(a, b))[0]);
    });
    fc.assert(property, { ...options, numRuns: 200 });
  });

  test("toInt agrees with Uint8ClampedArray", () => {
    const property = fc.property(reals(type), (a) => {
      expect(applyOperator("toInt", type, [a, 0, 255])).toBe(Uint8ClampedArray.of(a)[0]);
    });
    fc.assert(property, options);
  });

  test("bits are the encoding, and lead back to the value", () => {
    const property = fc.property(reals(type), (a) => {
      const bits = applyOperator("toBits", type, [a]);
      const [encoding] = new (type === "f32" ? Int32Array : BigInt64Array)(Storage.of(a).buffer);
      if (!Number.isNaN(a)) expect(bits).toBe(canonicalInteger(encoding));
      expect(applyOperator(`${type}FromBits`, "int", [bits])).toBe(a);
    });
    fc.assert(property, options);
  });
});

test("logic and choices follow their truth tables", () => {
  const table = (op: Operator) => [0, 1, 2, 3].map((row) => applyOperator(op, "bool", [row >> 1, row & 1])).join("");
  expect((["and", "or", "eq", "not", "likely"] as const).map(table)).toEqual(["0001", "0111", "1001", "1100", "0011"]);
  expect([0, 1].map((test) => applyOperator("select", "bool", [test, 5, 6]))).toEqual([6, 5]);
  expect([0, 2].map((index) => applyOperator("mux", "int", [index, 5, 6, 7]))).toEqual([5, 7]);
});
