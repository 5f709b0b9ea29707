/** Compiled objects on disk. The cache only ever saves time: whatever goes wrong with it, the object is built. */
import { createHash, randomUUID } from "node:crypto";
import { findLlvm } from "./find.ts";
import { hostProcessor } from "./processor.ts";
import { readEntry, writeEntry } from "./store.ts";

export interface Built<Metadata> {
  readonly object: Uint8Array;
  /** Goes through JSON, on a cold start as on a warm one. */
  readonly metadata: Metadata;
}

/** The layout of an entry: the metadata's length in four bytes, the metadata, and the object. */
const FORMAT = 1;

/** The bundler puts a hash of all of calotype's code here. Code that was not bundled shares with no other process. */
const compilerVersion = "<build hash>".replace(/^<.*/, () => randomUUID());

/** What `build` gives. `keyParts` must hold all that it depends on, besides the processor, LLVM and calotype. */
export async function cached<Metadata>(
  keyParts: readonly string[],
  build: () => Promise<Built<Metadata>>,
): Promise<Built<Metadata>> {
  const key = keyOf(keyParts);
  return unpack(readEntry(key) ?? keep(key, await build()));
}

export function cachedSync<Metadata>(keyParts: readonly string[], build: () => Built<Metadata>): Built<Metadata> {
  const key = keyOf(keyParts);
  return unpack(readEntry(key) ?? keep(key, build()));
}

function keyOf(keyParts: readonly string[]): string {
  const everything = JSON.stringify([FORMAT, compilerVersion, hostProcessor(), findLlvm(), keyParts]);
  return createHash("sha256").update(everything).digest("hex");
}

function keep(key: string, { object, metadata }: Built<unknown>): Buffer {
  const text = Buffer.from(JSON.stringify({ metadata }));
  const entry = Buffer.concat([Buffer.alloc(4), text, object]);
  entry.writeUInt32LE(text.length);
  writeEntry(key, entry);
  return entry;
}

function unpack<Metadata>(entry: Buffer): Built<Metadata> {
  const end = 4 + entry.readUInt32LE();
  return { object: new Uint8Array(entry.subarray(end)), metadata: JSON.parse(entry.toString("utf8", 4, end)).metadata };
}
