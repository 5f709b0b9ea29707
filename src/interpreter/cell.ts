import { bug } from "../base/errors.ts";
import type { Scalar } from "../base/meaning.ts";
import type { Expr } from "../ir/expr.ts";
import { printExpr, printRange } from "../ir/print.ts";

/** Work that yields each cell that it needs, and is resumed with that cell's value. */
export type Routine = Generator<Cell, Scalar, Scalar>;

/** Finishes a node once its eager operands are known. */
export type Rule = (operands: readonly Scalar[]) => Scalar | Routine;

/** Counts assignments to variables. */
let clock = 0;

/**
 * A node's latest value, which stays good until one of its free variables changes. Programs have no cycles, so a
 * cell is never begun twice at once, and it can hold its own unfinished work in place of a stack frame.
 */
export class Cell {
  private value: Scalar = 0;
  private settledAt = -1;
  private gathered = 0;
  private routine: Routine | undefined = undefined;
  private waiting: Cell | undefined = undefined;
  private awaited: Cell | undefined = undefined;
  private readonly operands: Scalar[];
  private readonly eager: readonly Cell[];
  private readonly free: readonly Cell[];
  private readonly rule: Rule;
  private readonly checked: Expr | undefined;

  /** Every value is asserted to lie in the range of `checked`. */
  constructor(eager: readonly Cell[], free: readonly Cell[], rule: Rule, checked: Expr | undefined) {
    this.operands = eager.map(() => 0);
    this.eager = eager;
    this.free = free;
    this.rule = rule;
    this.checked = checked;
  }

  /** A variable's value, if it has one yet. */
  get assigned(): Scalar | undefined {
    return this.settledAt < 0 ? undefined : this.value;
  }

  assign(value: Scalar): void {
    if (this.settledAt >= 0 && Object.is(value, this.value)) return;
    clock++;
    this.settle(value);
  }

  /** Computes the value, without recursion. */
  force(): Scalar {
    this.waiting = undefined;
    let cell: Cell | undefined = this.isCurrent() ? undefined : this;
    while (cell !== undefined) {
      const needed: Cell | undefined = cell.advance();
      if (needed !== undefined) needed.waiting = cell;
      cell = needed ?? cell.waiting;
    }
    return this.value;
  }

  private isCurrent(): boolean {
    const { free, settledAt } = this;
    for (let index = 0; index < free.length; index++) if (free[index].settledAt > settledAt) return false;
    return settledAt >= 0;
  }

  /** Works until the cell is settled, or returns another that must be settled first. */
  private advance(): Cell | undefined {
    if (this.routine === undefined) {
      for (; this.gathered < this.eager.length; this.gathered++) {
        const operand = this.eager[this.gathered];
        if (!operand.isCurrent()) return operand;
        this.operands[this.gathered] = operand.value;
      }
      this.gathered = 0;
      const result = this.rule(this.operands);
      if (typeof result !== "object") return this.settle(result);
      this.routine = result;
    }
    for (;;) {
      const step = this.routine.next(this.awaited?.value ?? 0);
      if (step.done) {
        this.routine = undefined;
        return this.settle(step.value);
      }
      this.awaited = step.value;
      if (!step.value.isCurrent()) return step.value;
    }
  }

  private settle(value: Scalar): undefined {
    if (this.checked) checkRange(this.checked, value);
    this.value = value;
    this.settledAt = clock;
  }
}

export function checkRange(node: Expr, value: Scalar): void {
  const { min, max, nan } = node.range;
  if (Number.isNaN(value) ? nan : min <= value && value <= max) return;
  bug(`${value} lies outside the range ${printRange(node.range)} of ${printExpr(node)}`);
}

export function* valuesOf(cells: readonly Cell[]): Generator<Cell, Scalar[], Scalar> {
  const values: Scalar[] = [];
  for (const cell of cells) values.push(yield cell);
  return values;
}

/** Gives each variable the value in the same place. */
export function assignAll(variables: readonly Cell[], values: readonly Scalar[]): void {
  for (let index = 0; index < variables.length; index++) variables[index].assign(values[index]);
}
