/** Reads the parts of a 64-bit little-endian ELF object that loading needs. */
import { times } from "../../base/collections.ts";
import { bug } from "../../base/errors.ts";

export type Access = "execute" | "read" | "write";

/** A section that is in memory while the code runs. */
export interface Section {
  readonly access: Access;
  readonly size: number;
  readonly alignment: number;
  /** Empty for a section of zeros. */
  readonly bytes: Uint8Array;
}

export interface ElfSymbol {
  readonly name: string;
  /** Undefined for a symbol that the object does not hold. */
  readonly section: Section | undefined;
  readonly offset: number;
  readonly isGlobal: boolean;
}

export interface Relocation {
  readonly section: Section;
  readonly offset: number;
  readonly type: number;
  readonly symbol: ElfSymbol;
  readonly addend: bigint;
}

export interface ElfObject {
  readonly machine: number;
  readonly sections: readonly Section[];
  readonly symbols: readonly ElfSymbol[];
  readonly relocations: readonly Relocation[];
}

const MAGIC = "\x7fELF\x02\x01";
const RELOCATABLE = 1;
const [SYMBOL_TABLE, RELOCATION_TABLE, ZEROS] = [2, 4, 8];
const [WRITABLE, ALLOCATED, EXECUTABLE] = [1, 2, 4];
const [HEADER_BYTES, ENTRY_BYTES] = [64, 24];

export function readElf(object: Uint8Array): ElfObject {
  const file = Buffer.from(object.buffer, object.byteOffset, object.length);
  if (file.length < HEADER_BYTES || file.toString("latin1", 0, 6) !== MAGIC || file.readUInt16LE(16) !== RELOCATABLE) {
    bug("the compiled code is no 64-bit ELF object");
  }
  const long = (bytes: Buffer, at: number): number => Number(bytes.readBigUInt64LE(at));
  const slice = (start: number, size: number): Buffer =>
    start + size <= file.length ? file.subarray(start, start + size) : bug("the compiled object is cut short");
  const text = (table: Buffer, at: number): string => table.toString("utf8", at, table.indexOf(0, at));
  const entries = (table: Buffer): Buffer[] =>
    times(table.length / ENTRY_BYTES, (index) => table.subarray(index * ENTRY_BYTES));

  const headers = times(file.readUInt16LE(60), (index) => {
    const header = slice(long(file, 40) + index * HEADER_BYTES, HEADER_BYTES);
    const [type, size] = [header.readUInt32LE(4), long(header, 32)];
    return {
      name: header.readUInt32LE(0),
      type,
      flags: long(header, 8),
      bytes: type === ZEROS ? slice(0, 0) : slice(long(header, 24), size),
      size,
      link: header.readUInt32LE(40),
      info: header.readUInt32LE(44),
      alignment: Math.max(long(header, 48), 1),
    };
  });
  const sectionNames = headers[file.readUInt16LE(62)].bytes;

  const sections = headers.map(({ name, flags, size, alignment, bytes }): Section | undefined => {
    // Nothing unwinds through this code.
    if (!(flags & ALLOCATED) || text(sectionNames, name) === ".eh_frame") return undefined;
    return { access: flags & EXECUTABLE ? "execute" : flags & WRITABLE ? "write" : "read", size, alignment, bytes };
  });

  const table = headers.find(({ type }) => type === SYMBOL_TABLE) ?? bug("the compiled object has no symbols");
  const symbols = entries(table.bytes).map((entry) => ({
    name: text(headers[table.link].bytes, entry.readUInt32LE(0)),
    section: sections[entry.readUInt16LE(6)],
    offset: long(entry, 8),
    isGlobal: entry[4] >> 4 !== 0,
  }));

  const relocations = headers.flatMap(({ type, info, bytes }) => {
    const section = type === RELOCATION_TABLE && sections[info];
    if (!section) return [];
    return entries(bytes).map((entry) => ({
      section,
      offset: long(entry, 0),
      type: entry.readUInt32LE(8),
      symbol: symbols[entry.readUInt32LE(12)],
      addend: entry.readBigInt64LE(16),
    }));
  });

  return { machine: file.readUInt16LE(18), sections: sections.flatMap((each) => each ?? []), symbols, relocations };
}
