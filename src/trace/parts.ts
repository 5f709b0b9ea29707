import type { Expr } from "../ir/expr.ts";
import { isStructure, rebuild } from "./merge.ts";
import { isChosen, made, standsFor } from "./objects.ts";
import { Choice, record, Traced, type Truth } from "./values.ts";

// A value's parts are the expressions in it. They become a stage's components and a loop's state.

/** The same value, with each per-pixel number and boolean in it replaced. */
export function mapTraced(value: unknown, replace: (leaf: Traced) => unknown): unknown {
  if (value instanceof Traced) return replace(value);
  if (value instanceof Choice) {
    const map = (each: unknown): unknown => mapTraced(each, replace);
    return new Choice(value.alternatives.map((each) => ({ guard: map(each.guard) as Truth, value: map(each.value) })));
  }
  if (!isStructure(value)) return value;
  const copy = rebuild(value, (key) => mapTraced(value[key], replace)) as Record<string, unknown>;
  if (Object.keys(value).every((key) => Object.is(copy[key], value[key]))) return value;
  return isChosen(value) ? standsFor(copy, [value]) : made(copy);
}

export function mapParts(value: unknown, replace: (part: Expr) => Expr): unknown {
  return mapTraced(value, ({ expr, traits }) => {
    const replaced = replace(expr);
    const ratio = traits.ratio && ([replace(traits.ratio[0]), replace(traits.ratio[1])] as const);
    return record(replaced, { ...traits, ratio });
  });
}

export function partsOf(value: unknown): Expr[] {
  const parts: Expr[] = [];
  mapTraced(value, (leaf) => {
    parts.push(leaf.expr, ...(leaf.traits.ratio ?? []));
    return leaf;
  });
  return parts;
}
