import type { Refusal } from "../../base/errors.ts";
import { toRefusal } from "./failure.ts";
import { type MainCall, type SharedState, Thread } from "./thread.ts";

/** The worker in this seat leads long calls. All others help. */
export const LEADER_SEAT = 0;

export interface WorkerSetup {
  readonly shared: SharedState;
  readonly seat: number;
  readonly scratchArea: number;
}

export type Request =
  | { readonly kind: "load"; readonly program: number; readonly module: WebAssembly.Module }
  | { readonly kind: "unload"; readonly program: number }
  | { readonly kind: "lead"; readonly call: MainCall };

/** The answer to "lead". */
export type Outcome = { readonly milliseconds: number } | { readonly failure: Refusal };

/** The life of a worker, as the handler of its messages. */
export function requestHandler(
  { shared, seat, scratchArea }: WorkerSetup,
  reply: (outcome: Outcome) => void,
): (request: Request) => void {
  const thread = new Thread(shared, scratchArea);
  let received = 0;
  return (request) => {
    if (request.kind === "load") thread.load(request.program, request.module);
    else if (request.kind === "unload") thread.unload(request.program);
    else reply(outcomeOf(thread, request.call));
    received = (received + 1) | 0;
    if (seat !== LEADER_SEAT) helpUntilMail(thread, seat, received);
  };
}

function outcomeOf(thread: Thread, call: MainCall): Outcome {
  try {
    return { milliseconds: thread.lead(call) };
  } catch (error) {
    return { failure: toRefusal(error) };
  }
}

/** A helper stays out of its event loop, which would add to the time that it takes to wake. */
function helpUntilMail(thread: Thread, seat: number, received: number): void {
  const { board } = thread;
  for (;;) {
    const signals = board.signalCount(seat);
    if (board.mailCount(seat) !== received) return;
    thread.help(seat);
    board.awaitSignal(seat, signals);
  }
}
