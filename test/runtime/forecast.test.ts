import { expect, test } from "vitest";
import { Forecast } from "../../src/runtime/forecast.ts";

test("the estimate decides at first", () => {
  const forecast = new Forecast();
  expect([1e3, 1e5, 1e9].map((work) => forecast.threadsFor(work, 8))).toEqual([1, 4, 8]);
  expect([forecast.isLong(3e6, 2), forecast.isLong(3e6, 1)]).toEqual([false, true]);
});

test("measured calls correct it in both directions", () => {
  const forecast = new Forecast();
  forecast.record(1e3, 1, 50);
  expect(forecast.isLong(1e3, 2)).toBe(true);
  forecast.record(1e3, 2, 0.1);
  expect(forecast.isLong(1e3, 2)).toBe(false);
});

test("one slow call among quick ones changes nothing", () => {
  const forecast = new Forecast();
  forecast.record(1e6, 1, 1);
  forecast.record(1e6, 1, 5);
  expect(forecast.isLong(1e6, 1)).toBe(false);
  forecast.record(1e6, 1, 5);
  expect(forecast.isLong(1e6, 1)).toBe(true);
});

test("the fixed cost of a tiny call does not inflate large ones", () => {
  const forecast = new Forecast();
  forecast.record(2, 1, 0.001);
  expect(forecast.isLong(1e6, 1)).toBe(false);
});

test("cold and interrupted calls do not make a tiny job parallel", () => {
  const forecast = new Forecast();
  for (const milliseconds of [0.4, 0.001, 3, 0.001, 0.2]) {
    forecast.record(20, 1, milliseconds);
    expect(forecast.threadsFor(20, 8)).toBe(1);
  }
});
