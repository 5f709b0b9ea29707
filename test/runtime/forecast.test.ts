import { expect, test } from "vitest";
import { Forecast } from "../../src/runtime/forecast.ts";

test("the estimate decides at first", () => {
  const forecast = new Forecast();
  expect([1e3, 1e5, 1e9].map((work) => forecast.threadsFor(work, 8, 0))).toEqual([1, 4, 8]);
  expect([forecast.isLong(3e6, 2), forecast.isLong(3e6, 1)]).toEqual([false, true]);
});

test("measured calls correct it in both directions", () => {
  const forecast = new Forecast();
  forecast.record(1e3, 1, 50, 0);
  expect(forecast.isLong(1e3, 2)).toBe(true);
  forecast.record(1e3, 2, 0.1, 0);
  expect(forecast.isLong(1e3, 2)).toBe(false);
});

test("one slow call among quick ones changes nothing", () => {
  const forecast = new Forecast();
  forecast.record(1e6, 1, 1, 0);
  forecast.record(1e6, 1, 5, 0);
  expect(forecast.isLong(1e6, 1)).toBe(false);
  forecast.record(1e6, 1, 5, 0);
  expect(forecast.isLong(1e6, 1)).toBe(true);
});

test("the fixed cost of a tiny call does not inflate large ones", () => {
  const forecast = new Forecast();
  forecast.record(2, 1, 0.001, 0);
  expect(forecast.isLong(1e6, 1)).toBe(false);
});

test("cold and interrupted calls do not make a tiny job parallel", () => {
  const forecast = new Forecast();
  for (const milliseconds of [0.4, 0.001, 3, 0.001, 0.2]) {
    forecast.record(20, 1, milliseconds, 0);
    expect(forecast.threadsFor(20, 8, 0)).toBe(1);
  }
});

test("calls in quick succession share out smaller jobs, since their threads are still awake", () => {
  const forecast = new Forecast();
  forecast.record(20e3, 1, 0.02, 500);
  expect([500.01, 510].map((now) => forecast.threadsFor(20e3, 8, now))).toEqual([4, 1]);
});
