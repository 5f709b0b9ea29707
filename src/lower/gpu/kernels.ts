import { and, apply, bool, int, le, lt, max, min } from "../../ir/build.ts";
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
import { substituter } from "../../ir/traverse.ts";
import type { Schedule } from "../../schedule/schedule.ts";
import { simplify } from "../../simplify/simplify.ts";
import { interiorOf, loadIndicesIn } from "../interior.ts";
import { carryInRegisters } from "./carry.ts";
import { jamReductions } from "./jam.ts";
import { BARRIER, eachInvocation, loopsOver, nestAt, spanFrom } from "./loops.ts";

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

/** Each stage at the root is a kernel, but that outputs may share the workgroups of another. */
export function kernelsOf(root: Statement, { stages }: Schedule): Kernels {
  const [scratch, kernels]: [Allocate[], LoweredKernel[]] = [[], []];
  const pending = [root];
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (next.kind === "allocate") {
      scratch.push(next);
      pending.push(next.body);
    } else if (next.kind === "block" && next.label === undefined) pending.push(...next.statements.toReversed());
    else if (next.kind === "block") kernels.push({ stage: next.label as string, body: block(next.statements) });
  }
  const hostOf = ({ stage }: LoweredKernel): string => stages[stage].sharesBlocksWith ?? stage;
  return {
    scratch,
    // Nothing reads an output, so all can wait for the last.
    kernels: kernels.flatMap((kernel) => {
      const set = kernels.filter((each) => hostOf(each) === hostOf(kernel));
      if (set.every(({ stage }) => stage === kernel.stage)) return kernel;
      return kernel === set.at(-1) ? { stage: hostOf(kernel), body: inOneGrid(set) } : [];
    }),
  };
}

/** Each workgroup computes its own tile of every stage that has one. Their block loops are as many, and start at 0. */
function inOneGrid(kernels: readonly LoweredKernel[]): Statement {
  const nests = kernels.map(({ body }) => nestAt(body, "block"));
  const grid = nests[0].loops.map(({ variable }, depth) =>
    spanFrom(variable.name, int(0), simplify(nests.map(({ loops }) => loops[depth].to).reduce(max))),
  );
  const parts = nests.map(({ loops, body }, index) => {
    const place = substituter(
      new Map(loops.map(({ variable }, depth) => [variable, simplify(min(grid[depth].variable, variable.range.max))])),
    );
    const hasTile = loops.map(({ to }, depth) => lt(grid[depth].variable, to)).reduce(and);
    return block(
      [
        branch(
          simplify(hasTile),
          rewriteStatement(body, (root) => simplify(place(root))),
        ),
      ],
      kernels[index].stage,
    );
  });
  return loopsOver("block", grid, block(parts));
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
  const threads = inInvocation(withCarries(isThreads(statement) ? statement : eachInvocation(1, () => statement)), []);
  return storesIn(statement).some(({ address }) => shared.has(address)) ? block([threads, BARRIER]) : threads;
}

function withCarries(statement: Statement): Statement {
  const own = mapChildren(statement, withCarries);
  return own.kind === "for" && own.mode === "serial" ? carryInRegisters(own) : own;
}

function inInvocation(statement: Statement, threads: readonly Variable[]): Statement {
  if (statementsIn(statement).some(({ kind }) => kind === "for" || kind === "if")) {
    const inner = statement.kind === "for" && statement.mode === "thread" ? [...threads, statement.variable] : threads;
    return mapChildren(statement, (child) => inInvocation(child, inner));
  }
  const isUnrolled = new Set(storesIn(statement).flatMap(({ index }) => (index.op === "const" ? [] : index))).size > 1;
  return isUnrolled ? withInterior(statement, threads) : jammed(statement);
}

/** Away from edges and tails, an invocation's points lie side by side, and so share words and taps. */
function withInterior(points: Statement, threads: readonly Variable[]): Statement {
  let inside = points;
  const tests: Expr[] = [];
  for (const thread of threads) {
    // A clamp to the first or last row costs little and hides no sharing, so only tails are kept out there.
    const indices = [
      ...storesIn(inside).map(({ index }) => index),
      ...(thread === threads.at(-1) ? loadIndicesIn(inside) : []),
    ];
    const { body, lows, highs } = interiorOf(inside, thread, [], indices);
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
