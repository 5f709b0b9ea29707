import { and, apply, bool, le } from "../../ir/build.ts";
import type { Expr, Variable } from "../../ir/expr.ts";
import {
  type Allocate,
  block,
  branch,
  expressionsOf,
  mapChildren,
  rewriteStatement,
  type Statement,
  statementsIn,
  storesIn,
} from "../../ir/statement.ts";
import { simplify } from "../../simplify/simplify.ts";
import { interiorOf } from "../interior.ts";
import { jamReductions } from "./jam.ts";
import { BARRIER, eachInvocation, loopsOver, nestAt } from "./loops.ts";

/** A lowered pipeline as a GPU runs it: buffers in device memory, and kernels in order. */
export interface Kernels {
  readonly scratch: readonly Allocate[];
  readonly kernels: readonly LoweredKernel[];
}

export interface LoweredKernel {
  /** The stage at the root that it computes. */
  readonly stage: string;
  /** Block loops around allocations, barriers and thread loops, which hold all else. */
  readonly body: Statement;
}

/** Gives allocations their memory spaces, places barriers, and sets each invocation's interior apart. */
export function lowerForGpu(statement: Statement): Statement {
  if (statement.kind !== "block" || statement.label === undefined) return mapChildren(statement, lowerForGpu);
  const { loops, body } = nestAt(block(statement.statements), "block");
  return block([loopsOver("block", loops, inWorkgroup(body, new Set()))], statement.label);
}

/** Each stage at the root is a kernel. */
export function kernelsOf(root: Statement): Kernels {
  const [scratch, kernels]: [Allocate[], LoweredKernel[]] = [[], []];
  const pending = [root];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next.kind === "allocate") {
      scratch.push(next);
      pending.push(next.body);
    } else if (next.kind === "block" && next.label === undefined) pending.push(...next.statements.toReversed());
    else if (next.kind === "block") kernels.push({ stage: next.label as string, body: block(next.statements) });
  }
  return { scratch, kernels };
}

function inWorkgroup(statement: Statement, shared: ReadonlySet<Variable>): Statement {
  if (statement.kind === "allocate")
    return {
      ...statement,
      space: "workgroup",
      body: inWorkgroup(statement.body, new Set([...shared, statement.address])),
    };
  const isThreads = (each: Statement): boolean => each.kind === "for" && each.mode === "thread";
  if (statement.kind === "block" && statementsIn(statement).some(isThreads))
    return mapChildren(statement, (child) => inWorkgroup(child, shared));
  const threads = inInvocation(isThreads(statement) ? statement : eachInvocation(1, () => statement), []);
  return storesIn(statement).some(({ address }) => shared.has(address)) ? block([threads, BARRIER]) : threads;
}

function inInvocation(statement: Statement, threads: readonly Variable[]): Statement {
  if (statementsIn(statement).some(({ kind }) => kind === "for" || kind === "if")) {
    const inner = statement.kind === "for" && statement.mode === "thread" ? [...threads, statement.variable] : threads;
    return mapChildren(statement, (child) => inInvocation(child, inner));
  }
  const isUnrolled = new Set(storesIn(statement).map(({ index }) => index)).size > 1;
  return isUnrolled ? withInterior(statement, threads) : jammed(statement);
}

/** Away from edges and tails, an invocation's points lie side by side, and so share words and taps. */
function withInterior(points: Statement, threads: readonly Variable[]): Statement {
  let inside = points;
  const tests: Expr[] = [];
  for (const thread of threads) {
    const { body, lows, highs } = interiorOf(
      inside,
      thread,
      [],
      storesIn(inside).map(({ index }) => index),
    );
    inside = body;
    for (const [limits, op] of [
      [lows, "max"],
      [highs, "min"],
    ] as const) {
      const limit = limits.length > 0 && limits.reduce((a, b) => simplify(apply(op, [a, b])));
      if (limit) tests.push(op === "max" ? le(limit, thread) : le(thread, limit));
    }
  }
  const isInside = simplify(tests.reduce(and, bool(true)));
  return isInside === bool(true) ? jammed(inside) : branch(isInside, jammed(inside), jammed(points));
}

function jammed(points: Statement): Statement {
  return rewriteStatement(points, jamReductions(statementsIn(points).flatMap(expressionsOf)));
}
