import fc from "fast-check";
import { expect, test } from "vitest";
import { LOWEST_ADDRESS, OVERREAD_BYTES } from "../../src/base/wasm-abi.ts";
import { createMemory, Heap } from "../../src/runtime/wasm/heap.ts";

test("blocks are aligned, apart and inside the memory, and all merge again once freed", () => {
  const steps = fc.array(fc.record({ bytes: fc.nat(200_000), victim: fc.option(fc.nat(), { freq: 2 }) }), {
    size: "large",
  });
  const memory = createMemory();
  const heaps = [new Heap(memory), new Heap(memory)];
  const lowest = heaps[0].allocate(0);
  heaps[0].free(lowest);
  const property = fc.property(steps, (actions) => {
    const live = [];
    for (const [step, { bytes, victim }] of actions.entries()) {
      const heap = heaps[step % 2];
      if (victim !== null && live.length > 0) {
        heap.free(live.splice(victim % live.length, 1)[0].start);
        continue;
      }
      const start = heap.allocate(bytes);
      expect(start % 64).toBe(0);
      expect(start).toBeGreaterThanOrEqual(LOWEST_ADDRESS + OVERREAD_BYTES);
      expect(start + bytes + OVERREAD_BYTES).toBeLessThanOrEqual(heap.bytes.length);
      expect(live.filter((other) => other.start < start + bytes && start < other.end)).toEqual([]);
      heap.bytes.fill(255, start, start + bytes);
      live.push({ start, end: start + bytes });
    }
    for (const { start } of live) heaps[0].free(start);
    expect(heaps[1].allocate(2 ** 26)).toBe(lowest);
    heaps[1].free(lowest);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("the memory can be used to its end, and no further", () => {
  const heap = new Heap(createMemory());
  const address = heap.allocate(2 ** 32 - 2 ** 17 + 1000);
  expect(heap.bytes.length).toBe(2 ** 32);
  expect(() => heap.allocate(2 ** 16)).toThrow(expect.objectContaining({ code: "out-of-memory" }));
  expect(heap.allocate(64)).toBeGreaterThan(2 ** 32 - 2 ** 16);
  heap.free(address);
  expect(heap.allocate(2 ** 16)).toBe(address);
});
