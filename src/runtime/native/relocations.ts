/** How each architecture's position-independent code refers to addresses. */
import { bug } from "../../base/errors.ts";

export interface RelocationKind {
  /**
   * What stands in for a symbol that may be far away: a `slot` that holds its address,
   * or a `stub` that jumps through that slot.
   */
  readonly via?: "slot" | "stub";
  /** Makes the bytes at `at`, whose address is `place`, refer to `target`. */
  patch(image: Buffer, at: number, target: bigint, place: bigint): void;
}

export interface Architecture {
  /** ELF's number for it. */
  readonly machine: number;
  readonly relocations: Readonly<Partial<Record<number, RelocationKind>>>;
  /** Code that jumps to the address in the eight bytes that follow it. */
  readonly stub: readonly number[];
}

type Patch = RelocationKind["patch"];

function signed(value: bigint, bits: number): number {
  return BigInt.asIntN(bits, value) === value ? Number(value) : bug(`an offset does not fit in ${bits} bits`);
}

const absolute64: Patch = (image, at, target) => image.writeBigUInt64LE(target, at);
const relative64: Patch = (image, at, target, place) => image.writeBigInt64LE(target - place, at);
const relative32: Patch = (image, at, target, place) => image.writeInt32LE(signed(target - place, 32), at);

function setField(image: Buffer, at: number, shift: number, bits: number, value: number): void {
  const mask = (2 ** bits - 1) << shift;
  image.writeInt32LE((image.readInt32LE(at) & ~mask) | ((value << shift) & mask), at);
}

const branch26: Patch = (image, at, target, place) => setField(image, at, 0, 26, signed((target - place) >> 2n, 26));

const page21: Patch = (image, at, target, place) => {
  const pages = signed((target >> 12n) - (place >> 12n), 21);
  setField(image, at, 29, 2, pages);
  setField(image, at, 5, 19, pages >> 2);
};

/** The offset within a page, counted in elements of `bytes`. */
function low12(bytes: number): Patch {
  return (image, at, target) => {
    const offset = Number(target & 0xfffn);
    setField(image, at, 10, 12, offset % bytes === 0 ? offset / bytes : bug("a constant is misaligned"));
  };
}

/** By `process.arch`. */
export const ARCHITECTURES: Readonly<Partial<Record<string, Architecture>>> = {
  x64: {
    machine: 62,
    relocations: {
      1: { patch: absolute64 }, // 64
      2: { patch: relative32 }, // PC32
      4: { patch: relative32, via: "stub" }, // PLT32
      9: { patch: relative32, via: "slot" }, // GOTPCREL
      24: { patch: relative64 }, // PC64
      41: { patch: relative32, via: "slot" }, // GOTPCRELX
      42: { patch: relative32, via: "slot" }, // REX_GOTPCRELX
    },
    stub: [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc], // jmp [rip + 2]
  },
  arm64: {
    machine: 183,
    relocations: {
      257: { patch: absolute64 }, // ABS64
      260: { patch: relative64 }, // PREL64
      261: { patch: relative32 }, // PREL32
      275: { patch: page21 }, // ADR_PREL_PG_HI21
      277: { patch: low12(1) }, // ADD_ABS_LO12_NC
      278: { patch: low12(1) }, // LDST8_ABS_LO12_NC
      282: { patch: branch26, via: "stub" }, // JUMP26
      283: { patch: branch26, via: "stub" }, // CALL26
      284: { patch: low12(2) }, // LDST16_ABS_LO12_NC
      285: { patch: low12(4) }, // LDST32_ABS_LO12_NC
      286: { patch: low12(8) }, // LDST64_ABS_LO12_NC
      299: { patch: low12(16) }, // LDST128_ABS_LO12_NC
      311: { patch: page21, via: "slot" }, // ADR_GOT_PAGE
      312: { patch: low12(8), via: "slot" }, // LD64_GOT_LO12_NC
    },
    stub: [0x50, 0x00, 0x00, 0x58, 0x00, 0x02, 0x1f, 0xd6], // ldr x16, 8; br x16
  },
};
