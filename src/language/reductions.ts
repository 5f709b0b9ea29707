import { ELEMENTS } from "../base/elements.ts";
import * as ir from "../ir/build.ts";
import type { Expr, Reducer } from "../ir/expr.ts";
import type { Span, Stage } from "../ir/graph.ts";
import { invoke } from "../trace/calls.ts";
import { intrinsic } from "../trace/functions.ts";
import { inReduction, refusalHere, session } from "../trace/session.ts";
import { isWhole, record, Traced, varying } from "../trace/values.ts";
import { requireCallback } from "./checks.ts";
import { listOf, type Range, type Ranges, spansOf } from "./ranges.ts";
import { coordinateValues, definitionHere, termsOf, uniqueName } from "./stages.ts";
import type { Func } from "./types.ts";

export interface Reduction {
  (over: Ranges, term: Func<number | boolean>): number;
  <Value extends readonly unknown[]>(over: Ranges, term: Func<Value>): Value;
}

function reduction(reducer: Reducer, name: string): Reduction {
  return intrinsic((over: Ranges, term: Func<unknown>) => {
    requireCallback(term, `The function given to ${name}`);
    const spans = spansOf(over);
    if (!session.active) return reduceConstants(reducer, listOf(over), term);
    const { label, site } = definitionHere(name);
    const point = coordinateValues(spans.map(({ variable }) => variable));
    const [terms, assemble] = inReduction(() => termsOf(invoke(term, undefined, point)));

    const needsTerms = reducer !== "add" && terms.some(({ expr }) => expr.type === "int");
    let totals = terms.map(({ expr }) => expr);
    for (const span of spans) {
      totals = ir.reduce(
        reducer,
        span.variable,
        span.from,
        needsTerms ? nonEmptyEnd(span, `An integer ${name}`) : span.to,
        totals,
      );
    }
    const uniform = totals.every(({ free }) => free.length === 0);
    if (uniform) {
      const stage: Stage = { kind: "func", name: uniqueName(label), site, variables: [], values: totals };
      totals = totals.map((_, component) => ir.call(stage, component, []));
    }
    return assemble(totals.map((total, index) => totalOf(total, terms[index], uniform)));
  }) as Reduction;
}

export function totalOf(total: Expr, term: Traced, uniform: boolean): unknown {
  const traits = { uniform, wide: term.traits.wide, whole: total.type !== "int" && isWhole(term) };
  if (!uniform) return varying(new Traced(total, traits));
  return record(total.type === "f32" ? ir.toReal("f64", total) : total, traits);
}

/** The end of a range, which rejects the call if the range is empty. */
export function nonEmptyEnd({ from, to }: Pick<Span, "from" | "to">, subject: string): Expr {
  const fault = refusalHere(
    "empty-range",
    `${subject} runs over an empty range.`,
    "Make its end greater than its start.",
  );
  return ir.within(to, ir.add(from, 1), ELEMENTS.i32.max, fault);
}

/** Outside a pipeline everything is a plain number, as when a module normalizes its kernel. */
function reduceConstants(reducer: Reducer, [first, ...rest]: readonly Range[], term: Func<unknown>): unknown {
  if (!first) return term();
  const combine = (a: unknown, b: unknown): unknown => {
    if (Array.isArray(b)) return b.map((each, index) => combine(Array.isArray(a) ? a[index] : a, each));
    return reducer === "add" ? Number(a) + Number(b) : Math[reducer](Number(a), Number(b));
  };
  let total: unknown = reducer === "add" ? 0 : Math[reducer]();
  for (let index = first.from; index < first.to; index++) {
    total = combine(
      total,
      reduceConstants(reducer, rest, (...others) => term(index, ...others)),
    );
  }
  return total;
}

/** Adds up a term over one or more ranges, in any order. Arrays are added element by element. */
export const sum = reduction("add", "sum");
export const minimum = reduction("min", "minimum");
export const maximum = reduction("max", "maximum");
