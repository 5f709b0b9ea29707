import { loadKoffi } from "../../src/base/node-ffi.ts";

/** A multiple of every system's page size. */
const PAGE_BYTES = 65536;
const [NO_ACCESS, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS] = [0, 3, 0x22];

/** A copy of `samples` whose `side`, "start" or "end", touches a page that ends the process if it is read or written. */
export function guarded(samples, side) {
  const koffi = loadKoffi();
  const libc = koffi.load(null);
  const map = libc.func("void *mmap(void *, size_t, int, int, int, int64_t)");
  const protect = libc.func("int mprotect(void *, size_t, int)");
  const room = Math.ceil(samples.byteLength / PAGE_BYTES) * PAGE_BYTES;
  const start = map(null, room + 2 * PAGE_BYTES, NO_ACCESS, PRIVATE_AND_ANONYMOUS, -1, 0) + BigInt(PAGE_BYTES);
  protect(start, room, READ_AND_WRITE);
  const offset = side === "start" ? 0 : room - samples.byteLength;
  const copy = new samples.constructor(koffi.view(start, room), offset, samples.length);
  copy.set(samples);
  return copy;
}
