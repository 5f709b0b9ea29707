import { medianOf, timeCalls } from "./timing.ts";

export interface Outcome {
  readonly championMs: number;
  readonly challengerMs: number;
  readonly challengerWins: boolean;
}

const ROUNDS = 8;
const TURN_MS = 10;
/** A gain below this is noise. */
const MARGIN = 0.98;
/** The challenger may fail to win this many rounds. */
const LAPSES = 1;

/** Times two calls in alternate turns, so that a change in the machine's load meets both. It stops at a loss. */
export async function duel(champion: () => Promise<unknown>, challenger: () => Promise<unknown>): Promise<Outcome> {
  const turn = async (action: () => Promise<unknown>): Promise<number> => medianOf(await timeCalls(action, TURN_MS, 1));
  // The runtime learns from the first calls how many threads to use.
  await timeCalls(challenger, TURN_MS, 2);
  const rounds: [number, number][] = [];
  let lapses = 0;
  while (rounds.length < ROUNDS && lapses <= LAPSES) {
    const round: [number, number] = [await turn(champion), await turn(challenger)];
    rounds.push(round);
    if (round[1] > MARGIN * round[0]) lapses++;
  }
  const [championMs, challengerMs] = [0, 1].map((side) =>
    medianOf(rounds.map((round) => round[side]).sort((a, b) => a - b)),
  );
  return { championMs, challengerMs, challengerWins: lapses <= LAPSES };
}
