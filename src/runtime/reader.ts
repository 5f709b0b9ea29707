import type { Samples } from "../base/elements.ts";
import type { Call } from "./engine.ts";
import type { CheckedFrame } from "./frames/checked-frame.ts";

export interface FlatArguments extends Call {
  /** All 0 at first, which no extent is. */
  readonly scalars: number[];
  readonly inputs: Samples[];
  /** The caller's own arrays behind `inputs`, which a result must not overlap. */
  readonly sources: Samples[];
  /** The one that results take their colour space from. */
  firstFrame?: CheckedFrame;
}

/** Checks one part of the arguments, and files its values. */
export type Reader = (value: unknown, flat: FlatArguments) => void;
