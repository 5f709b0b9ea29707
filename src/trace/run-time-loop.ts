import { getOrInsert, unique } from "../base/collections.ts";
import * as ir from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import {
  branch,
  breakable,
  type Completion,
  firstOf,
  Jump,
  joinStates,
  RETURN,
  refuseGrowth,
  runArm,
} from "./branches.ts";
import { Carried, untilStable } from "./carried.ts";
import { truthOf } from "./coercion.ts";
import { both, negation } from "./merge.ts";
import { mapTraced } from "./parts.ts";
import { ABSENT, Box, currentState, type Place, valueIn } from "./places.ts";
import { refuse, session, tick } from "./session.ts";
import { lift, Traced, type Truth, varying } from "./values.ts";

/** A `for`, `while` or `do` loop. Each part takes the boxes of the variables that the loop's head declares. */
export interface LoopSource {
  /** The target of its `break`. That of its `continue` is the next number. */
  readonly target: number;
  readonly test: (...counters: Box[]) => unknown;
  readonly body: (...counters: Box[]) => Completion;
  readonly update: (...counters: Box[]) => unknown;
  readonly bodyFirst: boolean;
}

/** What one trip through the loop does. */
interface Trip {
  /** Whether it starts at all. */
  readonly test: Truth;
  /** Whether it ends in a jump to each target. */
  readonly jumps: ReadonlyMap<number, Truth>;
  readonly returned: unknown;
}

/** Records the loop as one `loop` node, whose state is whatever a trip changes, and a flag for each way out. */
export function runTimeLoop(source: LoopSource, boxes: readonly Box[]): Completion {
  const { site } = session;
  const counters = boxes.map((box) => new Box(box.load()));
  const places = new Map<Place, Carried>();
  const flags = new Map<number, Carried>();
  const result = new Carried(ABSENT);
  let test: Truth = true;

  untilStable(() => {
    const { result: trip, state } = runArm(tick(), () => {
      for (const [place, { current }] of places) place.put(current);
      return traceTrip(source, counters, result.current);
    });
    session.site = site;
    const stable = [result.accept(trip.returned)];
    for (const [place, next] of state) {
      if (!places.has(place) && Object.is(next, place.load())) continue;
      if (next === ABSENT || place.load() === ABSENT) refuseGrowth();
      stable.push(getOrInsert(places, place, () => new Carried(place.load())).accept(next));
    }
    for (const target of unique([...flags.keys(), ...trip.jumps.keys()])) {
      stable.push(getOrInsert(flags, target, () => new Carried(false)).accept(trip.jumps.get(target) ?? false));
    }
    test = trip.test;
    return !stable.includes(false);
  });

  const running = [...flags.values()].reduceRight(
    (rest: Truth, flag) => both(negation(flag.current as Truth), rest),
    test,
  );
  if (running === true) {
    refuse("endless-loop", "This loop never ends.", "Give it a test, a `break` or a `return`.");
  }
  const finalValueOf = close([...places.values(), ...flags.values(), result], lift(running));
  for (const [place, carried] of places) place.put(finalValueOf(carried));

  const jumps = [...flags].filter(([target]) => target !== source.target);
  const leave = (index: number): Completion => {
    if (index === jumps.length) return undefined;
    const [target, flag] = jumps[index];
    const jump = new Jump(target, target === RETURN ? finalValueOf(result) : undefined);
    const onlyWayLeft = test === true && !flags.has(source.target) && index === jumps.length - 1;
    return branch(
      onlyWayLeft || (finalValueOf(flag) as Truth),
      () => jump,
      () => leave(index + 1),
    );
  };
  return leave(0);
}

function traceTrip(source: LoopSource, counters: Box[], returnedBefore: unknown): Trip {
  const start = currentState();
  const before = counters.map((counter) => counter.load());
  let test = truthOf(source.test(...counters));
  let completion: Completion;
  // A test that assigns, as `n-- > 0` does, has to run on the trip that it ends.
  if ([...session.changes].some(([place, value]) => value !== valueIn(start, place))) {
    completion = branch(
      test,
      () => undefined,
      () => new Jump(source.target),
    );
    test = true;
  }
  completion ??= breakable(source.target + 1, () => source.body(...counters));
  if (!completion) source.update(...counters);

  const after = counters.map((counter) => counter.load());
  const exits = session.exits.splice(0);
  joinStates(exits, currentState());
  // A counter is dead after a jump. Stepping it regardless lets it bound the number of trips.
  counters.forEach((counter, index) => {
    if (isStep(before[index], after[index])) counter.put(after[index]);
  });

  const ending = (valueFor: (jump: Completion) => unknown): unknown =>
    firstOf(exits, ({ jump }) => valueFor(jump), valueFor(completion));
  const taken = [...exits.map(({ jump }) => jump), ...(completion ? [completion] : [])];
  const targets = unique(taken.map(({ target }) => target));
  const firstReturn = taken.find(({ target }) => target === RETURN);
  const idle = returnedBefore === ABSENT && firstReturn ? firstReturn.value : returnedBefore;
  return {
    test,
    jumps: new Map(targets.map((target) => [target, ending((jump) => jump?.target === target) as Truth])),
    returned: ending((jump) => (jump?.target === RETURN ? jump.value : idle)),
  };
}

/** Whether `after` is `before` plus or minus something that can neither fail nor take long. */
function isStep(before: unknown, after: unknown): boolean {
  if (typeof before === "number") return typeof after === "number";
  if (!(before instanceof Traced && after instanceof Traced)) return false;
  const { op, args } = after.expr;
  return (op === "add" || op === "sub") && args[0] === before.expr && args[1].args.length === 0;
}

/** Makes the node, and returns a function that gives each carried value once the loop has ended. */
function close(state: readonly Carried[], test: Traced): (carried: Carried) => unknown {
  const variables = state.flatMap((carried) => carried.variables);
  const initial = state.flatMap((carried) => carried.initialParts());
  const next = state.flatMap((carried) => carried.nextParts());
  const picks = variables.length > 0 ? ir.loop(variables, initial, test.expr, next) : [];
  const finals = new Map<Variable, Expr>(variables.map((each, index) => [each, picks[index]]));
  return (carried) => {
    const value = carried.resolve((each) => finals.get(each) as Expr);
    return test.traits.uniform ? value : mapTraced(value, varying);
  };
}
