import { expect } from "vitest";

export function expectNear(actual, expected, allowedError = 0) {
  expect(actual.length).toBe(expected.length);
  const isRight = (due, got) => due === got || Object.is(due, got) || Math.abs(due - got) <= allowedError;
  const at = expected.findIndex((due, index) => !isRight(due, actual[index]));
  expect(actual[at], `element ${at} of ${expected.length}`).toBe(expected[at]);
}

export function noiseImage(width, height, channels = 1, Storage = Uint8Array) {
  const data = Storage.from({ length: width * height * channels }, (_, at) => (Math.imul(at + 1, at + 77) >>> 3) % 251);
  return { data, width, height, channels };
}
