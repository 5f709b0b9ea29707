/** The one support table. The code, docs/targets.md and CI all read it. */
import { CalotypeError, type Refusal } from "./errors.ts";

export type Support =
  | { readonly state: "tested" | "untested" }
  | { readonly state: "deprecated"; readonly successor: string; readonly removedIn: string }
  | { readonly state: "unsupported"; readonly reason: string };

export interface LlvmRelease {
  readonly major: number;
  readonly support: Support;
  /** Where CI gets it. */
  readonly source: "Debian" | "conda-forge";
}

const TESTED: Support = { state: "tested" };
const UNTESTED: Support = { state: "untested" };
const PLANNED: Support = { state: "unsupported", reason: "this version of calotype has no code generator for it" };

export const TARGET_SUPPORT = {
  native: TESTED,
  wasm: TESTED,
  interpreter: TESTED,
  webgpu: TESTED,
  vulkan: TESTED,
  opencl: PLANNED,
  gles: PLANNED,
  webgl2: PLANNED,
} as const satisfies Record<string, Support>;

/** CI runs the conformance tests on each of these. */
export const LLVM_RELEASES: readonly LlvmRelease[] = [
  { major: 15, support: TESTED, source: "Debian" },
  { major: 16, support: TESTED, source: "Debian" },
  { major: 19, support: TESTED, source: "Debian" },
  { major: 20, support: TESTED, source: "conda-forge" },
  { major: 21, support: TESTED, source: "conda-forge" },
  { major: 22, support: TESTED, source: "Debian" },
  { major: 23, support: TESTED, source: "conda-forge" },
];

export const OLDEST_LLVM = 15;

export function llvmSupport(major: number): Support {
  if (major < OLDEST_LLVM) return { state: "unsupported", reason: "it cannot read IR with opaque pointers" };
  return LLVM_RELEASES.find((release) => release.major === major)?.support ?? UNTESTED;
}

/** Where the native target runs, by `process.platform` and `process.arch`. */
export const NATIVE_PLATFORMS: Readonly<Partial<Record<string, Support>>> = {
  "linux-x64": TESTED,
  "linux-arm64": TESTED,
};

export function platformSupport(platform: string): Support {
  const reason = "the native loader and thread pool need Linux on x86-64 or AArch64";
  return NATIVE_PLATFORMS[platform] ?? { state: "unsupported", reason };
}

/** What a user should know about `subject`, if anything. */
function supportNotice(subject: string, support: Support): string | undefined {
  switch (support.state) {
    case "tested":
      return undefined;
    case "untested":
      return `${subject} is untested with calotype, but is expected to work.`;
    case "deprecated":
      return `${subject} is deprecated, and calotype ${support.removedIn} removes it. Move to ${support.successor}.`;
    case "unsupported":
      return `${subject} is unsupported: ${support.reason}.`;
  }
}

/** Refuses what is unsupported, and warns once of what is untested or deprecated. */
export function admit(subject: string, support: Support, remedy: string): void {
  const notice = supportNotice(subject, support);
  if (notice === undefined) return;
  if (support.state === "unsupported") throw unavailable({ message: notice, remedy });
  warnOnce(`calotype-${support.state}`, notice);
}

/** Says that a target cannot work on this machine, whatever the pipeline. `auto` then takes the next one. */
export function unavailable(why: Pick<Refusal, "message" | "remedy">, options?: ErrorOptions): CalotypeError {
  return new CalotypeError({ code: "unavailable-target", ...why }, options);
}

export function isUnavailable(error: unknown): error is CalotypeError {
  return error instanceof CalotypeError && error.code === "unavailable-target";
}

const warned = new Set<string>();

export function warnOnce(code: string, message: string): void {
  if (warned.has(message)) return;
  warned.add(message);
  if (typeof process === "object") process.emitWarning(message, { type: "CalotypeWarning", code });
  else console.warn(message);
}
