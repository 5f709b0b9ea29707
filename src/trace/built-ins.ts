import { branchValue } from "./branches.ts";
import { invoke, noteMutation, requirePlain } from "./calls.ts";
import { truthOf } from "./coercion.ts";
import { type Callable, intrinsic } from "./functions.ts";
import { readAt } from "./indexing.ts";
import { distribute } from "./merge.ts";
import { holdsPerPixelValue, isObject, made, mayHoldPerPixelValues, refuseForeignStore, viewing } from "./objects.ts";
import { add, less } from "./operators.ts";
import { isConditional, refuse, session, using } from "./session.ts";
import { Choice, isPerPixel, refuseChoice, type Truth } from "./values.ts";

// The built-in functions that the tracer knows well enough to let near per-pixel values, or that change their receiver.

type BuiltIn = (callee: Callable, receiver: unknown, args: readonly unknown[]) => unknown;

/** Moves values about without looking at them. Any that it takes as a count or a key refuses to be one. */
const moving: BuiltIn = (callee, receiver, args) => {
  // A choice between an array and something else would be taken for something else.
  if (args.some((arg) => arg instanceof Choice && arg.alternatives.some(({ value }) => isObject(value))))
    refuseChoice();
  return Reflect.apply(callee, receiver, args);
};

/** Looks at values, so it may see only plain ones. */
const inspecting: BuiltIn = (callee, receiver, args) => {
  requirePlain(callee, [receiver, ...args]);
  return using({ foreignCaller: true }, () => Reflect.apply(callee, receiver, args));
};

const callingBack =
  (position: number): BuiltIn =>
  (callee, receiver, args) => {
    const callback = args[position];
    function traced(this: unknown, ...values: unknown[]): unknown {
      return invoke(callback, this, values);
    }
    return Reflect.apply(callee, receiver, isObject(callback) ? args.with(position, traced) : args);
  };

const fresh =
  (run: BuiltIn): BuiltIn =>
  (...call) =>
    made(run(...call));

const mutating =
  (run: BuiltIn, targetOf = (receiver: unknown, _args: readonly unknown[]): unknown => receiver): BuiltIn =>
  (callee, receiver, args) => {
    const target = targetOf(receiver, args);
    if (isObject(target)) {
      noteMutation(target);
      if (run === moving && !mayHoldPerPixelValues(target) && holdsPerPixelValue(args)) refuseForeignStore();
    }
    return run(callee, receiver, args);
  };

const iterating: BuiltIn = (callee, receiver) => viewing(Reflect.apply(callee, receiver, []), receiver);

/** `some` stops at the first true, and `every` at the first false. */
const searching =
  (stopsAt: boolean): BuiltIn =>
  (_callee, receiver, [test, self]) => {
    const items = receiver as readonly unknown[];
    const from = (start: number): unknown => {
      for (let index = start; index < items.length; index++) {
        if (!(index in items)) continue;
        const outcome = truthOf(invoke(test, self, [items[index], index, items]));
        if (outcome === !stopsAt) continue;
        const [stop, proceed] = [(): boolean => stopsAt, (): unknown => from(index + 1)];
        return stopsAt ? branchValue(outcome, stop, proceed) : branchValue(outcome, proceed, stop);
      }
      return !stopsAt;
    };
    return from(0);
  };

const at: BuiltIn = (callee, receiver, args) => {
  const [index] = args;
  if (!isPerPixel(index)) return Reflect.apply(callee, receiver, args);
  const fromEnd = (): unknown => add(session.site, index, (receiver as readonly unknown[]).length);
  return readAt(
    receiver,
    branchValue(less(session.site, index, 0) as Truth, fromEnd, () => index),
  );
};

const random: BuiltIn = () => {
  if (!session.stage && session.enteredAt === 0 && !isConditional()) {
    session.effects.push(0);
    return Math.random();
  }
  return refuse(
    "random-in-stage",
    "Math.random would be called once, while the pipeline is built, and not once for each pixel.",
    "Hash the coordinates and a seed with Math.imul, or pass the noise in as an image.",
  );
};

const isArray = (value: unknown): unknown =>
  value instanceof Choice ? distribute(value, isArray) : Array.isArray(value);

function bind(target: unknown, self: unknown, bound: readonly unknown[]): Callable {
  return intrinsic((...args: unknown[]) => invoke(target, self, [...bound, ...args]));
}

export const TypedArray = Object.getPrototypeOf(Uint8Array);
const lists = [Array.prototype, TypedArray.prototype];
const collections = [Map.prototype, Set.prototype, WeakMap.prototype, WeakSet.prototype];
const iterators = [Object.getPrototypeOf([].values()), Object.getPrototypeOf(function* () {}).prototype];

const KNOWN: readonly [holders: readonly object[], names: string, BuiltIn][] = [
  [lists, "map flatMap", fresh(callingBack(0))],
  [lists, "forEach reduce reduceRight", callingBack(0)],
  [lists, "slice concat flat with toReversed toSpliced", fresh(moving)],
  [lists, "entries keys values", iterating],
  [lists, "some", searching(true)],
  [lists, "every", searching(false)],
  [lists, "at", at],
  [lists, "push pop shift unshift reverse fill copyWithin", mutating(moving)],
  [lists, "splice", fresh(mutating(moving))],
  [lists, "filter toSorted", fresh(inspecting)],
  [lists, "find findIndex findLast findLastIndex includes indexOf lastIndexOf join", inspecting],
  [[...lists, ...collections], "sort set add delete clear", mutating(inspecting)],
  [collections, "get has", inspecting],
  [iterators, "next", moving],
  [[Array, TypedArray], "from", fresh(callingBack(1))],
  [[Array, TypedArray], "of", fresh(moving)],
  [[globalThis], "Array", fresh(inspecting)],
  [[Array], "isArray", (_callee, _receiver, [value]) => isArray(value)],
  [[Object], "keys values entries fromEntries", fresh(moving)],
  [[Object], "freeze hasOwn", moving],
  [[Object], "assign", mutating(moving, (_receiver, [target]) => target)],
  [[Math], "random", random],
  [[Function.prototype], "call", (_callee, target, [self, ...args]) => invoke(target, self, args)],
  [
    [Function.prototype],
    "apply",
    (_callee, target, [self, args]) => invoke(target, self, Array.from((args ?? []) as [])),
  ],
  [[Function.prototype], "bind", (_callee, target, [self, ...bound]) => bind(target, self, bound)],
];

const builtIns = new Map<unknown, BuiltIn>(
  KNOWN.flatMap(([holders, names, builtIn]) =>
    holders.flatMap((holder) => names.split(" ").map((name) => [Reflect.get(holder, name), builtIn] as const)),
  ),
);

export function builtInFor(callee: object): BuiltIn | undefined {
  return builtIns.get(callee);
}
