import { getOrInsert } from "../base/collections.ts";
import { ELEMENTS, type PublicElement, type Samples } from "../base/elements.ts";
import { int, read } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Buffer } from "../ir/graph.ts";
import { between, narrowestElement } from "../ir/range.ts";
import { perSession } from "./session.ts";
import { hasNoFraction, type Numeric, recordNumber } from "./values.ts";

interface Table {
  readonly values: Float64Array;
  readonly wide: boolean;
  readonly whole: boolean;
  readonly buffer: Buffer;
}

/** This session's tables. Equal contents share a buffer, so that equal reads are one node. */
const knownTables = perSession(() => ({ byHash: new Map<number, Table[]>(), count: 0 }));

/** `values[index]`, where the index is known to lie inside. */
export function readTable(values: ArrayLike<number>, index: Expr): Numeric {
  const known = knownTables();
  const tables = getOrInsert(known.byHash, hashOf(values), () => []);
  const wide = values instanceof Float64Array;
  let table = tables.find(
    (each) =>
      each.wide === wide &&
      each.values.length === values.length &&
      each.values.every((value, at) => Object.is(value, values[at])),
  );
  if (!table) {
    table = createTable(values, wide, `table${++known.count}`);
    tables.push(table);
  }
  const entry = read(table.buffer, [index]);
  return recordNumber(entry, {
    uniform: false,
    wide: entry.type === "f64",
    whole: entry.type !== "int" && table.whole,
  });
}

function hashOf(values: ArrayLike<number>): number {
  let hash = values.length;
  for (let at = 0; at < values.length; at++) hash = Math.imul(hash, 31) + ((values[at] * 65521) | 0);
  return hash;
}

function createTable(source: ArrayLike<number>, wide: boolean, name: string): Table {
  const values = Float64Array.from(source);
  const whole = values.every(hasNoFraction);
  const isOfReals = wide || source instanceof Float32Array || !values.every(Number.isSafeInteger);
  const narrowest = isOfReals ? (wide ? "f64" : "f32") : narrowestElement(rangeOf(values));
  const element: PublicElement = narrowest === "i64" ? "f64" : narrowest;
  const samples: Samples = new ELEMENTS[element].Storage(values);
  return {
    values,
    wide,
    whole,
    buffer: {
      name,
      element,
      range: rangeOf(samples),
      extents: [int(samples.length)],
      strides: [int(1)],
      source: samples,
    },
  };
}

function rangeOf(values: Samples): Buffer["range"] {
  let [min, max, nan] = [Infinity, -Infinity, false];
  for (const value of values) {
    if (value < min) min = value;
    if (value > max) max = value;
    nan ||= Number.isNaN(value);
  }
  return min <= max ? between(min, max, nan) : between(0, 0, nan);
}
