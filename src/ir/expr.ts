import type { Element } from "../base/elements.ts";
import type { Refusal } from "../base/errors.ts";
import type { Buffer, Stage } from "./graph.ts";
import type { Operator } from "./operators.ts";
import type { Range } from "./range.ts";
import type { Type } from "./types.ts";

/**
 * Expressions are immutable and interned, so `===` is structural equality and a program is a DAG.
 * Make them with the functions of `build.ts`.
 */
export type Expr =
  | Constant
  | Variable
  | Parameter
  | Operation
  | Call
  | Read
  | Within
  | Reduce
  | Loop
  | Pick
  | Load
  | Shuffle
  | Instruction;

interface Node {
  /** Rises with age, so a node's id is greater than its operands'. */
  readonly id: number;
  readonly type: Type;
  /** 1 until loops are vectorized. */
  readonly lanes: number;
  readonly args: readonly Expr[];
  /** Holds in every lane, whatever values the variables take within their own ranges. */
  readonly range: Range;
  /** The variables that the node uses and does not bind, in order of id. */
  readonly free: readonly Variable[];
}

/** A boolean is 0 or 1. */
export interface Constant extends Node {
  readonly op: "const";
  readonly value: number;
}

/** Known by its identity. The name is only for people. */
export interface Variable extends Node {
  readonly op: "var";
  readonly name: string;
}

/** A scalar of the call, by its slot in the `Signature`. */
export interface Parameter extends Node {
  readonly op: "param";
  readonly name: string;
  readonly slot: number;
  readonly role: "extent" | "stride" | "scalar";
}

export interface Operation extends Node {
  readonly op: Operator;
}

/** One component of a stage, at the coordinates `args`. */
export interface Call extends Node {
  readonly op: "call";
  readonly stage: Stage;
  readonly component: number;
}

/** An element of an input or table. The coordinates `args` lie inside it, thanks to an edge rule or to `within`. */
export interface Read extends Node {
  readonly op: "read";
  readonly buffer: Buffer;
}

/** `[value, low, high]`: the integer `value`, which rejects the call if it is needed and lies outside the limits. */
export interface Within extends Node {
  readonly op: "within";
  readonly fault: Refusal;
}

export type Reducer = "add" | "min" | "max";

/**
 * `[from, to, ...terms]`: a tuple of the terms, each reduced over `from <= variable < to`. An empty range gives 0
 * for `add`, and otherwise an infinity, or the far end of an integer term's range.
 */
export interface Reduce extends Node {
  readonly op: "reduce";
  readonly reducer: Reducer;
  readonly variable: Variable;
}

/**
 * `[test, ...initial, ...next]`: the tuple that `state = initial; while (test) state = next` leaves.
 * A state variable's range holds every value that it takes.
 */
export interface Loop extends Node {
  readonly op: "loop";
  readonly state: readonly Variable[];
}

/** One component of the tuple `args[0]`. */
export interface Pick extends Node {
  readonly op: "pick";
  readonly component: number;
}

/**
 * `[address, index, offsets?]`: `run` consecutive elements of lowered memory, from the scalar `index`. A gather has
 * a vector of offsets, and gives one such run for each. GPU legalization also makes `[address, word, element in it]`
 * for narrow elements, and `[address, x, y, channel]` for textures.
 */
export interface Load extends Node {
  readonly op: "load";
  readonly element: Element;
  readonly run: number;
}

/** Lane `i` is lane `pattern[i]` of the operands laid end to end. Also serves to broadcast, join and extract. */
export interface Shuffle extends Node {
  readonly op: "shuffle";
  readonly pattern: readonly number[];
}

/** An operation on machine types, named by the legalizer or by an emitter. */
export interface Instruction extends Node {
  readonly op: "instruction";
  readonly name: string;
  readonly immediates: readonly number[];
}
