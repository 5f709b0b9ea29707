import type { Samples } from "../base/elements.ts";
import { refuse } from "./refusals.ts";

export type Turns = <Value>(action: () => Promise<Value>) => Promise<Value>;

/** Makes a function that runs actions one after another, whether or not they fail. */
export function takingTurns(): Turns {
  let latest: Promise<unknown> = Promise.resolve();
  return (action) => {
    const turn = latest.then(action);
    latest = turn.then(ignore, ignore);
    return turn;
  };
}

const ignore = (): void => undefined;

/** A buffer that went while its call was waiting has no memory, and the program would run over something else's. */
export function checkAttached(buffers: readonly Samples[]): void {
  if (buffers.some((buffer) => buffer.length === 0)) {
    refuse("detached-buffer", "A buffer was transferred during the call.", "Wait for the call to settle first.");
  }
}
