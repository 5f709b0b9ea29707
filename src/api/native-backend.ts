import type { CpuProgram, Variant } from "../base/call-block.ts";
import type { Samples } from "../base/elements.ts";
import { bug } from "../base/errors.ts";
import type { NativeProgram } from "../base/native-abi.ts";
import { compileToLlvm, type NativeSource } from "../compiler/native.ts";
import { variantsOf } from "../compiler/variants.ts";
import type { TracedPipeline } from "../language/trace-pipeline.ts";
import { type Built, cached, cachedSync } from "../llvm/cache.ts";
import type { Processor } from "../llvm/processor.ts";
import { compileObject, compileObjectSync, hostToolchain } from "../llvm/toolchain.ts";
import type { Engine } from "../runtime/engine.ts";
import { createNativeEngine } from "../runtime/native/engine.ts";
import { Pool } from "../runtime/native/pool.ts";
import { POOL_IR } from "../runtime/native/pool-ir.ts";
import { fingerprintOf } from "./node-fingerprint.ts";
import type { Settings } from "./options.ts";

/** A `CpuProgram` as JSON, with each table's bytes in base 64. */
type Stored = Omit<CpuProgram, "tables"> & { readonly tables: readonly string[] };

function recipeFor(traced: TracedPipeline, settings: Settings) {
  const { graph, signature, tolerance } = traced;
  const { processor } = hostToolchain();
  const key = [fingerprintOf(traced), String(settings.reproducible), JSON.stringify(settings.schedule ?? null)];
  const sourceOf = (variant: Variant): NativeSource =>
    compileToLlvm(graph, signature, { ...settings, tolerance }, variant, processor);
  const buildSync = (variant: Variant): NativeProgram =>
    restore(
      cachedSync([...key, variant], () => {
        const source = sourceOf(variant);
        return { object: compileObjectSync(source.ir, processor), metadata: store(source) };
      }),
    );
  return { processor, key, sourceOf, buildSync };
}

export function createEngineSync(traced: TracedPipeline, settings: Settings): Engine {
  const { buildSync } = recipeFor(traced, settings);
  const programs = variantsOf(traced.graph, buildSync);
  return createNativeEngine(programs, loadedPool ?? bug("the pool is not loaded"), traced.signature, settings.threads);
}

export async function createEngine(traced: TracedPipeline, settings: Settings): Promise<Engine> {
  const { threads, watcher } = settings;
  const { signature } = traced;
  const { processor, key, sourceOf, buildSync } = recipeFor(traced, settings);
  if (watcher) {
    // A watched program writes to the watcher's own table, so it never meets the cache.
    const build = (source: NativeSource): NativeProgram => ({
      ...source,
      object: compileObjectSync(source.ir, processor),
    });
    const programs = variantsOf(traced.graph, (variant) => build(sourceOf(variant)));
    return createNativeEngine(programs, await sharedPool(processor), signature, threads);
  }
  const [pool, fast] = await Promise.all([
    sharedPool(processor),
    cached([...key, "fast"], async () => {
      const source = sourceOf("fast");
      return { object: await compileObject(source.ir, processor), metadata: store(source) };
    }),
  ]);
  return createNativeEngine(variantsOf(traced.graph, buildSync, restore(fast)), pool, signature, threads);
}

let loadingPool: Promise<Pool> | undefined;
let loadedPool: Pool | undefined;

/** The pool that all pipelines share. A failure to build it is not remembered. */
export function sharedPool(processor: Processor): Promise<Pool> {
  loadingPool ??= cached(["pool"], async () => ({ object: await compileObject(POOL_IR, processor), metadata: null }))
    .then(({ object }) => {
      loadedPool = new Pool(object);
      return loadedPool;
    })
    .catch((error) => {
      loadingPool = undefined;
      throw error;
    });
  return loadingPool;
}

function store({ layout, faults, tables }: CpuProgram): Stored {
  const encode = ({ buffer, byteOffset, byteLength }: Samples): string =>
    Buffer.from(buffer, byteOffset, byteLength).toString("base64");
  return { layout, faults, tables: tables.map(encode) };
}

function restore({ object, metadata }: Built<Stored>): NativeProgram {
  // A Buffer may lie in a shared slab, at an address that suits no wider element.
  const tables = metadata.tables.map((bytes) => new Uint8Array(Buffer.from(bytes, "base64")));
  return { ...metadata, tables, object };
}
