/** Links a position-independent ELF object into this process, with no linker. No page is writable and executable. */
import { unique } from "../../base/collections.ts";
import { bug } from "../../base/errors.ts";
import { type Access, type ElfSymbol, type Relocation, readElf, type Section } from "./elf.ts";
import { systemPages } from "./pages.ts";
import { ARCHITECTURES, type RelocationKind } from "./relocations.ts";

export interface LoadedObject {
  /** The address of a function or variable that the object exports. */
  address(symbol: string): bigint;
  /** Unmaps it. No thread may be running its code, then or later. */
  dispose(): void;
}

/** A stub of eight bytes, and then the slot with the address that it jumps to. */
const LINK_BYTES = 16;
const SLOT_OFFSET = 8;

/** Symbols that the object lacks come from `imports`, and then from the C library. */
export function loadObject(bytes: Uint8Array, imports: Readonly<Record<string, bigint>> = {}): LoadedObject {
  const { machine, sections, symbols, relocations } = readElf(bytes);
  const architecture = ARCHITECTURES[process.arch];
  if (architecture?.machine !== machine) bug(`code for ELF machine ${machine} cannot run on ${process.arch}`);
  const kindOf = ({ type }: Relocation): RelocationKind =>
    architecture.relocations[type] ?? bug(`the compiled object has a relocation of unknown type ${type}`);

  const linked = unique(relocations.flatMap((relocation) => (kindOf(relocation).via ? [relocation.symbol] : [])));
  const links: Section = { access: "execute", size: linked.length * LINK_BYTES, alignment: 16, bytes: Buffer.alloc(0) };
  const pages = systemPages();
  const { offsets, segments, size } = layOut([...sections, links], pages.pageBytes);
  const offsetOf = (section: Section): number => offsets.get(section) as number;
  const linkOffsets = new Map(linked.map((symbol, index) => [symbol, offsetOf(links) + index * LINK_BYTES]));

  const base = pages.map(size);
  let isMapped = true;

  function dispose(): void {
    if (isMapped) pages.unmap(base, size);
    isMapped = false;
  }

  function addressOf({ name, section, offset }: ElfSymbol): bigint {
    if (section) return base + BigInt(offsetOf(section) + offset);
    if (Object.hasOwn(imports, name)) return imports[name];
    return pages.findSymbol(name) ?? bug(`the compiled code needs ${name}, which nothing defines`);
  }

  function targetOf(symbol: ElfSymbol, { via }: RelocationKind): bigint {
    if (via === undefined || (via === "stub" && symbol.section)) return addressOf(symbol);
    return base + BigInt((linkOffsets.get(symbol) as number) + (via === "slot" ? SLOT_OFFSET : 0));
  }

  try {
    const image = Buffer.alloc(size);
    for (const section of sections) image.set(section.bytes, offsetOf(section));
    for (const [symbol, at] of linkOffsets) {
      image.set(architecture.stub, at);
      image.writeBigUInt64LE(addressOf(symbol), at + SLOT_OFFSET);
    }
    for (const relocation of relocations) {
      const [kind, at] = [kindOf(relocation), offsetOf(relocation.section) + relocation.offset];
      kind.patch(image, at, targetOf(relocation.symbol, kind) + relocation.addend, base + BigInt(at));
    }
    pages.write(base, image);
    for (const { access, start, end } of segments) pages.protect(base + BigInt(start), end - start, access);
  } catch (error) {
    dispose();
    throw error;
  }

  const exported = new Map(
    symbols.flatMap((each) => (each.isGlobal && each.section ? [[each.name, addressOf(each)]] : [])),
  );
  return {
    address(symbol) {
      if (!isMapped) bug(`${symbol} was looked up after its code was unloaded`);
      return exported.get(symbol) ?? bug(`the compiled code does not define ${symbol}`);
    },
    dispose,
  };
}

interface Layout {
  readonly offsets: ReadonlyMap<Section, number>;
  /** Whole pages with one kind of access. */
  readonly segments: readonly { access: Access; start: number; end: number }[];
  readonly size: number;
}

function layOut(sections: readonly Section[], pageBytes: number): Layout {
  const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;
  const offsets = new Map<Section, number>();
  let end = 0;
  const segments = (["execute", "read", "write"] as const).flatMap((access) => {
    const start = end;
    for (const section of sections.filter((each) => each.access === access)) {
      if (section.alignment > pageBytes) bug(`the compiled code asks for an alignment of ${section.alignment}`);
      end = roundUp(end, section.alignment);
      offsets.set(section, end);
      end += section.size;
    }
    end = roundUp(end, pageBytes);
    return end > start ? [{ access, start, end }] : [];
  });
  return { offsets, segments, size: Math.max(end, pageBytes) };
}
