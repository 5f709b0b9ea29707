import { times } from "../base/collections.ts";
import type { Site } from "../base/errors.ts";
import * as ir from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { rangeOfElement } from "../ir/range.ts";
import { numberOf } from "../trace/coercion.ts";
import { isNumeric, isStructure, isTruth } from "../trace/merge.ts";
import { made } from "../trace/objects.ts";
import { inStage, perSession, refuse, session, tick } from "../trace/session.ts";
import { booleanToInt, Choice, describe, lift, record, type Traced, VARYING } from "../trace/values.ts";
import { runTask } from "./nesting.ts";

// What every kind of stage shares.

/** Where and when the user defined a stage. */
export interface Definition {
  readonly label: string;
  readonly site: Site | undefined;
  readonly definedAt: number;
}

/** A stage is labelled by the variables that it and the call that made it go to, or else by its kind. */
export function definitionHere(kind: string): Definition {
  const { site, path } = session;
  const label = [...new Set(path)].slice(-2).join(".") || kind;
  return { label, site: site && { file: site.file, line: site.line, column: site.column }, definedAt: tick() };
}

const takenNames = perSession(() => new Set<string>());

export function uniqueName(label: string): string {
  const taken = takenNames();
  let name = label;
  for (let count = 2; taken.has(name); count++) name = `${label}_${count}`;
  taken.add(name);
  return name;
}

export function traceStage<Result>({ label, site, definedAt }: Definition, trace: () => Result): Result {
  if (!session.active) {
    refuse("outside-pipeline", `The stage \`${label}\` is read outside a pipeline.`, "Read it in a pipeline's body.");
  }
  return inStage(label, definedAt, () => {
    session.site = site;
    return trace();
  });
}

/** Makes a function that traces a stage the first time that a session reads it at each rank. */
export function tracedOnce<Instance>(
  definition: Definition,
  trace: (rank: number) => Instance,
): (rank: number) => Instance {
  const instances = perSession(() => new Map<number, Instance>());
  let tracing = false;
  return (rank) => {
    const known = instances().get(rank);
    if (known) return known;
    if (tracing) {
      refuse(
        "recursive-stage",
        `The stage \`${definition.label}\` reads itself.`,
        "Use `scan` for a recurrence. To build on an earlier stage, keep that one in a `const` of its own.",
      );
    }
    tracing = true;
    runTask({
      definedAt: definition.definedAt,
      trace() {
        const instance = traceStage(definition, () => trace(rank));
        return () => instances().set(rank, instance);
      },
      close() {
        tracing = false;
      },
    });
    return instances().get(rank) as Instance;
  };
}

export function gridVariables(rank: number): Variable[] {
  return times(rank, (axis) => ir.variable(["x", "y", "z"][axis] ?? `v${axis}`, "int", rangeOfElement("i32")));
}

export const coordinateValues = (variables: readonly Expr[]): unknown[] =>
  variables.map((each) => record(each, VARYING));

/** A stage's components are numbers, so a boolean is stored as 0 or 1. */
export const stored = (part: Expr): Expr => (part.type === "bool" ? booleanToInt(part) : part);
export const loaded = (component: Expr, like: Expr): Expr => (like.type === "bool" ? ir.eq(component, 1) : component);

function refuseValue(value: unknown): never {
  return refuse(
    "bad-stage-value",
    `A stage or reduction gives ${describe(value)}.`,
    "Return a number or an array of numbers on every path.",
  );
}

export function requireStageValue(value: unknown): unknown {
  if (value instanceof Choice) {
    for (const each of value.alternatives)
      if (each.value !== undefined && each.value !== null) requireStageValue(each.value);
  } else if (isStructure(value)) for (const each of Object.values(value)) requireStageValue(each);
  else if (!isNumeric(value) && !isTruth(value)) refuseValue(value);
  return value;
}

/** The numbers in a number or a nested array of them, and a way to put others in their places. */
export function termsOf(value: unknown): [terms: Traced[], assemble: (results: readonly unknown[]) => unknown] {
  const terms: Traced[] = [];
  const visit = (part: unknown): ((results: readonly unknown[]) => unknown) => {
    if (Array.isArray(part)) {
      const items = Array.from(part, visit);
      return (results) => made(items.map((item) => item(results)));
    }
    if (!isNumeric(part) && !isTruth(part) && !(part instanceof Choice)) refuseValue(part);
    const index = terms.push(lift(numberOf(part))) - 1;
    return (results) => results[index];
  };
  return [terms, visit(value)];
}

/** Refuses a stage that has to be stored, but uses the coordinates of the stage that it was defined in. */
export function requireOwnVariables(kind: string, exprs: readonly Expr[], own: readonly Variable[]): void {
  if (exprs.every(({ free }) => free.every((each) => own.includes(each)))) return;
  refuse(
    "stage-captures-pixel",
    `A ${kind} uses a per-pixel value of the code that defines it.`,
    `Define the ${kind} outside any stage or per-pixel loop, and make that value one of its coordinates.`,
  );
}
