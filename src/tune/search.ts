import type { Graph } from "../ir/graph.ts";
import type { Schedule } from "../schedule/schedule.ts";
import { neighboursOf } from "./neighbours.ts";

/**
 * Climbs from `start` until `hasTime` fails or no neighbour is better. `beats` tells whether a candidate is right,
 * and faster than the best so far. Kinds of change take turns, so that a short search tries some of each.
 */
export async function searchSchedules(
  graph: Graph,
  start: Schedule,
  beats: (candidate: Schedule, best: Schedule) => Promise<boolean>,
  hasTime: () => boolean,
): Promise<Schedule> {
  const seen = new Set([keyOf(start)]);
  let best = start;
  let kinds = neighboursOf(graph, best);
  // Where each kind has got to. After a gain it goes on from there, and comes round to earlier stages last.
  const positions = kinds.map(() => 0);
  for (let kind = 0, exhausted = 0; exhausted < kinds.length && hasTime(); kind = (kind + 1) % kinds.length) {
    const list = kinds[kind];
    const at = (offset: number): Schedule => list[(positions[kind] + offset) % list.length];
    const offset = list.findIndex((_, each) => !seen.has(keyOf(at(each))));
    exhausted = offset < 0 ? exhausted + 1 : 0;
    if (offset < 0) continue;
    const candidate = at(offset);
    positions[kind] += offset;
    seen.add(keyOf(candidate));
    if (await beats(candidate, best)) {
      best = candidate;
      kinds = neighboursOf(graph, best);
    }
  }
  return best;
}

function keyOf({ stages }: Schedule): string {
  return JSON.stringify(Object.entries(stages).sort(([a], [b]) => (a < b ? -1 : 1)));
}
