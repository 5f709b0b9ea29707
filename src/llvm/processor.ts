/** What code is generated for. It is found without libLLVM, which a warm start never loads. */
import { closeSync, openSync, readSync } from "node:fs";
import { admit, platformSupport, unavailable } from "../base/support.ts";

export type Level = "sse4.1" | "avx2" | "avx512" | "neon";

export interface Processor {
  readonly triple: string;
  readonly level: Level;
  /** LLVM's name for the least processor of this level. Every supported major knows it. */
  readonly cpu: string;
  /** The optional extensions that it has beyond its level, by LLVM's names, such as "avx512vbmi" or "dotprod". */
  readonly features: readonly string[];
}

interface LevelRow {
  readonly triple: string;
  readonly cpu: string;
  /** Linux's names for what `cpu` implies, beyond the level below. */
  readonly needs: string;
  /** LLVM's name for each optional extension, by Linux's. */
  readonly options: Readonly<Record<string, string>>;
}

const X86 = "x86_64-unknown-linux-gnu";

const LEVELS: Record<Level, LevelRow> = {
  "sse4.1": { triple: X86, cpu: "penryn", needs: "pni ssse3 sse4_1 cx16 lahf_lm", options: {} },
  avx2: {
    triple: X86,
    cpu: "x86-64-v3",
    needs: "sse4_2 popcnt avx avx2 fma f16c bmi1 bmi2 abm movbe xsave",
    options: { avx_vnni: "avxvnni" },
  },
  avx512: {
    triple: X86,
    cpu: "x86-64-v4",
    needs: "avx512f avx512bw avx512cd avx512dq avx512vl",
    options: { avx512vbmi: "avx512vbmi", avx512_vbmi2: "avx512vbmi2", avx512_vnni: "avx512vnni" },
  },
  neon: { triple: "aarch64-unknown-linux-gnu", cpu: "generic", needs: "", options: { asimddp: "dotprod" } },
};

/** The processor at `level`, with those of its optional extensions that `has` accepts by Linux's name. */
export function processorAt(level: Level, has: (flag: string) => boolean): Processor {
  const { triple, cpu, options } = LEVELS[level];
  const features = Object.entries(options).flatMap(([flag, feature]) => (has(flag) ? [feature] : []));
  return { triple, level, cpu, features };
}

/** The best processor that Linux's `flags` allow, at no level above `ceiling`. */
export function chooseProcessor(arch: string, flags: ReadonlySet<string>, ceiling?: string): Processor {
  const ladder: Level[] = arch === "arm64" ? ["neon"] : ["sse4.1", "avx2", "avx512"];
  if (ceiling && !ladder.includes(ceiling as Level)) {
    throw unavailable({
      message: `CALOTYPE_CPU is ${JSON.stringify(ceiling)}, which is no level of this processor.`,
      remedy: `Unset it, or choose one of ${ladder.join(", ")}.`,
    });
  }
  let best: Level | undefined;
  for (const level of ladder) {
    if (LEVELS[level].needs.split(" ").some((flag) => flag && !flags.has(flag))) break;
    best = level;
    if (level === ceiling) break;
  }
  if (!best) throw unavailable({ message: "This processor does not report SSE4.1.", remedy: "Use the wasm target." });
  return processorAt(best, (flag) => flags.has(flag));
}

let hostFlags: ReadonlySet<string> | undefined;

/** This machine's processor, held down to the level that `CALOTYPE_CPU` names. */
export function hostProcessor(): Processor {
  const platform = `${process.platform}-${process.arch}`;
  admit(`Native code on ${platform}`, platformSupport(platform), "Use the wasm target.");
  hostFlags ??= readFlags();
  return chooseProcessor(process.arch, hostFlags, process.env.CALOTYPE_CPU);
}

/** Linux lists only what it has enabled, and only the first core is read, since each one costs time. */
function readFlags(): Set<string> {
  const start = Buffer.alloc(8192);
  try {
    const file = openSync("/proc/cpuinfo", "r");
    const text = start.toString("latin1", 0, readSync(file, start));
    closeSync(file);
    return new Set(/^(?:flags|Features)\s*: (.*)$/m.exec(text)?.[1].split(" "));
  } catch (cause) {
    const message = "/proc/cpuinfo cannot be read, so the processor's features are unknown.";
    throw unavailable({ message, remedy: "Mount /proc, or use the wasm target." }, { cause });
  }
}
