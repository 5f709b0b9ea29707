import { getOrInsert } from "../base/collections.ts";
import type { Refusal, Site } from "../base/errors.ts";
import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { truthOf } from "./coercion.ts";
import { coordinateOf } from "./coordinates.ts";
import { choose, haveOneForm, isNumeric, isStructure, pickNumber, rebuild } from "./merge.ts";
import { standsFor } from "./objects.ts";
import { propertyOf } from "./places.ts";
import { preferUnrolling, refusalHere, refuse, session } from "./session.ts";
import { readTable } from "./tables.ts";
import { describe, recordTruth, Traced, type Truth, VARYING } from "./values.ts";

// Arrays indexed by a per-pixel value.

/** So few constants are cheaper to select than to load. */
const LONGEST_SELECTED_CONSTANTS = 4;

const faults = new WeakMap<Site | object, Map<number, Refusal>>();

function checkedIndex(array: unknown, index: unknown): [items: ArrayLike<unknown>, index: Expr] {
  const isList = Array.isArray(array) || (ArrayBuffer.isView(array) && "length" in array);
  const items = array as ArrayLike<unknown>;
  if (!isList || items.length === 0) {
    refuse(
      "bad-per-pixel-index",
      `A per-pixel index is applied to ${describe(array)}.`,
      "Only an array or typed array with at least one element takes a per-pixel index.",
    );
  }
  const { length } = items;
  const fault = getOrInsert(
    getOrInsert(faults, session.site ?? items, () => new Map()),
    length,
    () =>
      refusalHere(
        "index-out-of-range",
        `An index lies outside an array of ${length} elements.`,
        `Keep it between 0 and ${length - 1}, for instance with \`clamp\`.`,
      ),
  );
  return [items, ir.within(coordinateOf(index, "An index"), 0, length - 1, fault)];
}

/** The rows that a per-pixel index picked from a list of rows. Indexing one again reads all the rows as one list. */
const pickedRows = new WeakMap<object, { readonly cells: readonly unknown[]; readonly row: Expr }>();

export function readAt(array: unknown, index: unknown): unknown {
  const [items, position] = checkedIndex(array, index);
  const picked = pickedRows.get(items);
  if (!picked || !isStructure(items)) return pickAmong(items, position);
  return pickAmong(picked.cells, ir.add(ir.mul(picked.row, items.length), position));
}

function pickAmong(list: ArrayLike<unknown>, index: Expr): unknown {
  if (ArrayBuffer.isView(list) && typeof list[0] === "number") return readTable(list as ArrayLike<number>, index);
  const items = Array.from(list);
  const [first] = items;
  if (items.length > LONGEST_SELECTED_CONSTANTS && items.every((item) => typeof item === "number")) {
    return readTable(items, index);
  }
  if (items.every((item) => typeof item === "boolean")) return truthOf(pickAmong(items.map(Number), index));
  if (items.length > LONGEST_SELECTED_CONSTANTS && items.some((item) => item instanceof Traced)) preferUnrolling();
  if (items.every(isNumeric)) return pickNumber(new Traced(index, VARYING), items, (cases) => ir.mux(index, cases));
  if (isStructure(first) && items.every((item) => haveOneForm(first, item))) {
    const rows = items as Record<string, unknown>[];
    const column = (key: string): unknown[] => rows.map((row) => row[key]);
    const picked = standsFor(
      rebuild(first, (key) => pickAmong(column(key), index)),
      rows,
    );
    if (Array.isArray(first)) pickedRows.set(picked, { cells: items.flat(), row: index });
    return picked;
  }
  return items.reduceRight((rest, item, position) => choose(isAt(index, position), item, rest));
}

function isAt(index: Expr, position: number): Truth {
  return recordTruth(ir.eq(index, position), VARYING);
}

export function writeAt(array: unknown, index: unknown, value: unknown): void {
  preferUnrolling();
  const [items, position] = checkedIndex(array, index);
  for (let each = 0; each < items.length; each++) {
    const written = choose(isAt(position, each), value, items[each]);
    if (written !== items[each]) propertyOf(items, each).assign(written);
  }
}
