import type { Capabilities } from "../../base/capabilities.ts";

export const WASM: Capabilities = {
  vectorBytes: 16,
  // Of x86-64's sixteen, V8 keeps one, and issues loads early, which takes a few more.
  vectorRegisters: 12,
  cacheBytes: 256 * 1024,
  addressBits: 32,
  narrowestLanes: { mul: 16, shr_s: 16, div_s: 32, rem_s: 32 },
  idioms: {
    add_sat_s: 16,
    add_sat_u: 16,
    sub_sat_s: 16,
    sub_sat_u: 16,
    avgr_u: 16,
    q15mulr: 16,
    dot: 16,
    narrow_s: 32,
  },
};
