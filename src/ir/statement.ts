import type { Element } from "../base/elements.ts";
import type { Expr, Reducer, Variable } from "./expr.ts";
import type { Buffer } from "./graph.ts";
import type { Rewrite } from "./traverse.ts";

/** A lowered pipeline: loops over flat memory. */
export interface Program {
  readonly body: Statement;
  /** The variable that holds each outside buffer's address. */
  readonly addresses: ReadonlyMap<Buffer, Variable>;
}

export type Statement = Block | Let | If | For | Allocate | Store | Effect;

export interface Block {
  readonly kind: "block";
  /** The stage that it computes, for people. */
  readonly label?: string;
  readonly statements: readonly Statement[];
}

/** Names a value in order to state its range. Sharing needs no name: emitters compute each node once. */
export interface Let {
  readonly kind: "let";
  readonly variable: Variable;
  readonly value: Expr;
  readonly body: Statement;
}

export interface If {
  readonly kind: "if";
  readonly test: Expr;
  readonly body: Statement;
  readonly otherwise: Statement;
  /** Whether `body` is a slower version of `otherwise` that is seldom needed, and is right whatever the test says. */
  readonly isRare?: boolean;
}

/**
 * Runs over `from <= variable < to`. A `vector` loop's step is its lane count, and lowering leaves none of them.
 * On a GPU each step of the `block` loops is a workgroup, whose invocations share the steps of the `thread` loops.
 */
export interface For {
  readonly kind: "for";
  readonly mode: "serial" | "parallel" | "vector" | "block" | "thread";
  /** A vector loop whose lanes are copies of its body. */
  readonly jammed?: boolean;
  readonly variable: Variable;
  readonly from: Expr;
  readonly to: Expr;
  readonly step: number;
  readonly body: Statement;
}

export interface Allocate {
  readonly kind: "allocate";
  readonly address: Variable;
  readonly element: Element;
  /** The number of elements, as an f64, so that a size that is too great fails rather than wraps. */
  readonly count: Expr;
  /** Set by GPU lowering inside block loops, where a `register` holds one element. Any other lies in main memory. */
  readonly space?: "workgroup" | "register";
  readonly body: Statement;
}

/** Writes the lanes of `value` to consecutive elements. */
export interface Store {
  readonly kind: "store";
  readonly address: Variable;
  readonly element: Element;
  readonly index: Expr;
  readonly value: Expr;
  /** Another thread watches the element, so the store must happen even if the next one overwrites it. */
  readonly volatile?: boolean;
  /** The value is combined with the element, which other invocations update too. Reals are only added. */
  readonly atomic?: Reducer;
  /** Every invocation of the workgroup updates this one element, so each subgroup combines its values first. */
  readonly bySubgroup?: boolean;
}

/** What only GPUs do. A `barrier` has no operands, and a `texel` is written from `[address, x, y, ...components]`. */
export interface Effect {
  readonly kind: "effect";
  readonly name: "barrier" | "texel";
  readonly args: readonly Expr[];
}

export const NOTHING: Block = { kind: "block", statements: [] };

export function block(statements: readonly Statement[], label?: string): Statement {
  const kept = statements.filter((each) => each !== NOTHING);
  if (label === undefined && kept.length <= 1) return kept[0] ?? NOTHING;
  return { kind: "block", label, statements: kept };
}

export function branch(test: Expr, body: Statement, otherwise: Statement = NOTHING, isRare?: boolean): Statement {
  if (test.op === "const") return test.value ? body : otherwise;
  return { kind: "if", test, body, otherwise, isRare };
}

export function serialLoop(variable: Variable, from: Expr, to: Expr, body: Statement, step = 1): For {
  return { kind: "for", mode: "serial", variable, from, to, step, body };
}

export function childrenOf(statement: Statement): readonly Statement[] {
  if (statement.kind === "block") return statement.statements;
  if (statement.kind === "if") return [statement.body, statement.otherwise];
  return "body" in statement ? [statement.body] : [];
}

export function mapChildren(statement: Statement, visit: (child: Statement) => Statement): Statement {
  switch (statement.kind) {
    case "block":
      return block(statement.statements.map(visit), statement.label);
    case "if":
      return branch(statement.test, visit(statement.body), visit(statement.otherwise), statement.isRare);
    case "store":
    case "effect":
      return statement;
    default:
      return { ...statement, body: visit(statement.body) };
  }
}

/** The statement's own expressions, without its children's. */
export function expressionsOf(statement: Statement): readonly Expr[] {
  switch (statement.kind) {
    case "block":
      return [];
    case "let":
      return [statement.value];
    case "if":
      return [statement.test];
    case "for":
      return [statement.from, statement.to];
    case "allocate":
      return [statement.count];
    case "store":
      return [statement.address, statement.index, statement.value];
    case "effect":
      return statement.args;
  }
}

/** A statement and all that it holds, outermost first. */
export function statementsIn(root: Statement): Statement[] {
  const all = [root];
  for (const statement of all) all.push(...childrenOf(statement));
  return all;
}

/** `index` is the expression's place in `expressionsOf`. A store's address stays. */
export function mapOwnExpressions(statement: Statement, visit: (root: Expr, index: number) => Expr): Statement {
  switch (statement.kind) {
    case "block":
      return statement;
    case "let":
      return { ...statement, value: visit(statement.value, 0) };
    case "if":
      return { ...statement, test: visit(statement.test, 0) };
    case "for":
      return { ...statement, from: visit(statement.from, 0), to: visit(statement.to, 1) };
    case "allocate":
      return { ...statement, count: visit(statement.count, 0) };
    case "store":
      return { ...statement, index: visit(statement.index, 1), value: visit(statement.value, 2) };
    case "effect":
      return { ...statement, args: statement.args.map((arg, index) => visit(arg, index)) };
  }
}

/** Rewrites every expression, at any depth. */
export function rewriteStatement(statement: Statement, rewrite: Rewrite): Statement {
  const own = mapOwnExpressions(statement, (root) => rewrite(root));
  return mapChildren(own, (child) => rewriteStatement(child, rewrite));
}

/** The variables that a statement uses and does not bind: what a task must be handed. */
export function capturesOf(root: Statement): Variable[] {
  const statements = statementsIn(root);
  const used = new Set(statements.flatMap(expressionsOf).flatMap(({ free }) => free));
  for (const each of statements) used.delete(variableBoundBy(each) as Variable);
  return [...used];
}

export function variableBoundBy(statement: Statement): Variable | undefined {
  return statement.kind === "allocate" ? statement.address : "variable" in statement ? statement.variable : undefined;
}

export function storesIn(root: Statement): Store[] {
  return statementsIn(root).filter((each) => each.kind === "store");
}
