/** What each target can do with frames. The queries and the checks on creation both read it. */
import { CalotypeError } from "../base/errors.ts";
import { MAX_ELEMENTS, MAX_EXTENT } from "../base/limits.ts";
import { TARGET_SUPPORT } from "../base/support.ts";
import {
  bytesPerElementOf,
  FRAME_FORMAT_NAMES,
  FRAME_FORMATS,
  type FrameFormatName,
  isFrameFormatName,
  type PlanePlacement,
  packPlanes,
} from "./frames.ts";

const IN_PIPELINES = ["read", "sample", "write", "readPlanes", "writePlanes"] as const;
const BY_COPYING = ["hostRead", "hostWrite"] as const;
const BY_SHARING = ["hostMap", "wrap"] as const;
const USAGES = [...IN_PIPELINES, ...BY_COPYING, ...BY_SHARING];

export type FrameUsage = (typeof USAGES)[number];

export interface FrameLimits {
  readonly maxWidth: number;
  readonly maxHeight: number;
  readonly widthMultiple: number;
  readonly heightMultiple: number;
  /** In bytes: of each plane's start, and of its rows. */
  readonly baseAlignment: number;
  readonly strideAlignment: number;
}

type Capability = Partial<FrameLimits> & { readonly usages?: readonly FrameUsage[] };

/** What holds for every format, and then what differs for some. Limits that are left out are calotype's own. */
export interface FrameCapabilities extends Capability {
  readonly name: string;
  readonly usages: readonly FrameUsage[];
  readonly formats?: { readonly [Name in FrameFormatName]?: Capability };
}

export type FrameTarget = "auto" | keyof typeof TARGET_SUPPORT | FrameCapabilities;

export interface FrameRequirements extends FrameLimits, Readonly<Record<FrameUsage, boolean>> {
  /** The bytes of a frame of this size, which it checks. */
  byteLength(width: number, height: number): number;
}

/** These work on a caller's bytes where they lie. The others copy them into memory of their own. */
const SHARING_TARGETS: readonly string[] = ["native", "interpreter"];

const OWN_LIMITS: FrameLimits = {
  maxWidth: MAX_EXTENT,
  maxHeight: MAX_EXTENT,
  widthMultiple: 1,
  heightMultiple: 1,
  baseAlignment: 1,
  strideAlignment: 1,
};

function refuse(code: string, message: string, remedy: string): never {
  throw new CalotypeError({ code, message, remedy });
}

function capabilitiesOf(target: FrameTarget): FrameCapabilities {
  if (typeof target === "object" && Array.isArray(target?.usages)) return target;
  const states = new Map([
    ["auto", "tested"],
    ...Object.entries(TARGET_SUPPORT).map(([key, { state }]) => [key, state] as const),
  ]);
  const name = String(target);
  if (!states.has(name)) {
    refuse("bad-option", `There is no target named ${name}.`, `Choose one of ${[...states.keys()].join(", ")}.`);
  }
  if (states.get(name) === "unsupported") return { name, usages: [] };
  return { name, usages: [...IN_PIPELINES, ...BY_COPYING, ...(SHARING_TARGETS.includes(name) ? BY_SHARING : [])] };
}

function rowOf(target: FrameTarget, format: FrameFormatName): FrameLimits & FrameCapabilities {
  const capabilities = capabilitiesOf(target);
  return { ...OWN_LIMITS, ...capabilities, ...capabilities.formats?.[format] };
}

function usagesIn(usage: FrameUsage | readonly FrameUsage[]): FrameUsage[] {
  const unknown = [usage].flat().find((each) => !USAGES.includes(each));
  if (unknown === undefined) return [usage].flat();
  return refuse("bad-option", `There is no usage named ${unknown}.`, `Choose from ${USAGES.join(", ")}.`);
}

/** The formats that a target can create, and use in every way given. */
export function supportedFormats(
  target: FrameTarget,
  usage: FrameUsage | readonly FrameUsage[] = [],
): FrameFormatName[] {
  const wanted = usagesIn(usage);
  return FRAME_FORMAT_NAMES.filter((format) => {
    const { usages } = rowOf(target, format);
    return usages.length > 0 && wanted.every((each) => usages.includes(each));
  });
}

/** The limits on a frame, and each usage that it allows. It allocates nothing, and refuses a usage that is missing. */
export function requirements(
  target: FrameTarget,
  format: FrameFormatName,
  usage: FrameUsage | readonly FrameUsage[] = [],
): FrameRequirements {
  if (!isFrameFormatName(format)) {
    refuse("wrong-format", `There is no format named ${format}.`, `Choose one of ${FRAME_FORMAT_NAMES.join(", ")}.`);
  }
  const { name, usages, formats: _, ...given } = rowOf(target, format);
  const missing = usagesIn(usage).find((each) => !usages.includes(each));
  if (missing || usages.length === 0) {
    refuse(
      "unsupported-usage",
      `The target ${name} ${missing ? `does not offer ${missing} on` : "has no"} ${format} frames.`,
      usages.length > 0
        ? `It offers ${usages.join(", ")}. Name another target, or copy with HostFrame.from.`
        : "Choose another.",
    );
  }
  const bytes = bytesPerElementOf(FRAME_FORMATS[format]);
  const limits = {
    ...given,
    baseAlignment: Math.max(given.baseAlignment, bytes),
    strideAlignment: Math.max(given.strideAlignment, bytes),
  };
  const flags = Object.fromEntries(USAGES.map((each) => [each, usages.includes(each)])) as Record<FrameUsage, boolean>;
  return {
    ...limits,
    ...flags,
    byteLength: (width, height) => placeWithin(limits, format, width, height).length * bytes,
  };
}

/** The tightest layout that meets `limits`, in elements. It refuses a size that does not. */
export function placeWithin(
  limits: FrameLimits,
  name: FrameFormatName,
  width: number,
  height: number,
): { planes: PlanePlacement[]; length: number } {
  const sides = [
    ["width", width, limits.widthMultiple, limits.maxWidth],
    ["height", height, limits.heightMultiple, limits.maxHeight],
  ] as const;
  for (const [side, extent, multiple, most] of sides) {
    if (Number.isInteger(extent) && extent >= 1 && extent <= most && extent % multiple === 0) continue;
    const kind = multiple > 1 ? `a multiple of ${multiple}` : "a whole number";
    refuse(
      "bad-size",
      `The ${side} of the ${name} frame is ${typeof extent === "number" ? extent : "no number"}.`,
      `It must be ${kind} from ${multiple} to ${most}.`,
    );
  }
  const format = FRAME_FORMATS[name];
  const [base, row] = [limits.baseAlignment, limits.strideAlignment].map((each) => each / bytesPerElementOf(format));
  const placed = packPlanes(format, width, height, base, row);
  if (placed.length < MAX_ELEMENTS) return placed;
  return refuse(
    "too-large",
    `A ${width}×${height} ${name} frame spans ${placed.length} elements.`,
    "Work on it in parts.",
  );
}
