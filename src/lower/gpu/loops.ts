import { int, rangeOfSpan, variable } from "../../ir/build.ts";
import type { Expr, Variable } from "../../ir/expr.ts";
import type { Span } from "../../ir/graph.ts";
import { type Effect, type For, type Statement, serialLoop } from "../../ir/statement.ts";

export const BARRIER: Effect = { kind: "effect", name: "barrier", args: [] };

/** The first span is outermost. */
export function loopsOver(mode: For["mode"], spans: readonly Span[], inner: Statement): Statement {
  return spans.reduceRight(
    (body: Statement, { variable: counter, from, to }) => ({ ...serialLoop(counter, from, to, body), mode }),
    inner,
  );
}

export function spanFrom(name: string, from: Expr, to: Expr): Span {
  return { variable: variable(name, "int", rangeOfSpan(from, to)), from, to };
}

/** A thread loop of `count` steps. */
export function eachInvocation(count: number, body: (index: Variable) => Statement): Statement {
  const span = spanFrom("lane", int(0), int(count));
  return loopsOver("thread", [span], body(span.variable));
}

/** The loops of one mode that lie directly inside each other, and what they hold. */
export function nestAt(statement: Statement, mode: For["mode"]): { loops: For[]; body: Statement } {
  const loops: For[] = [];
  let body = statement;
  for (; body.kind === "for" && body.mode === mode; body = body.body) loops.push(body);
  return { loops, body };
}
