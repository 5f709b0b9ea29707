import { bug } from "../../base/errors.ts";
import { partsOfLoop } from "../../ir/build.ts";
import type { Expr, Instruction, Loop, Variable } from "../../ir/expr.ts";
import { finder, nodesOf } from "../../ir/traverse.ts";
import { HeldValues } from "../held-values.ts";
import { inIssueOrder } from "./issue-order.ts";
import { constantText, typeText } from "./nodes.ts";

const dependsOnMemory = finder((node) => node.op === "instruction" && node.name.startsWith("load "));

/** Prints the body of one function. Values and blocks are numbered, so no name of the user's reaches the text. */
export class ValueWriter {
  readonly #lines: string[] = [];
  readonly #slots: string[] = [];
  /** A loop's components have a name each. */
  readonly held = new HeldValues<readonly string[]>(dependsOnMemory);
  readonly #declarations: Set<string>;
  readonly #registers: number;
  #count = 0;
  #block = "entry";

  constructor(declarations: Set<string>, registers: number) {
    this.#registers = registers;
    this.#declarations = declarations;
  }

  get text(): string {
    return ["entry:", ...this.#slots, ...this.#lines].join("\n");
  }

  newLabel(): string {
    return `b${this.#count++}`;
  }

  write(text: string): void {
    this.#lines.push(`  ${text}`);
  }

  /** Writes an instruction, and returns the name of its value. */
  define(text: string): string {
    const name = `%v${this.#count++}`;
    this.write(`${name} = ${text}`);
    return name;
  }

  /** Ends the current block with `jump`, and starts the block `label`. */
  leave(jump: string, label: string): void {
    this.write(jump);
    this.#lines.push(`${label}:`);
    this.#block = label;
  }

  /** Computes a value, unless that has been done, and returns how to refer to it. */
  value(root: Expr): string {
    const pending = [root];
    while (pending.length > 0) {
      const node = pending[pending.length - 1];
      const missing = node.op === "loop" || this.#isReady(node) ? [] : node.args.filter((arg) => !this.#isReady(arg));
      if (missing.length > 0) pending.push(...missing.reverse());
      else if (!this.#isReady(pending.pop() as Expr)) this.#compute(node);
    }
    return root.type === "tuple" ? "" : this.#nameOf(root);
  }

  /** Computes values that may be computed in any order. */
  together(roots: readonly Expr[]): void {
    const loops: Expr[] = [];
    nodesOf(roots, (node) => !this.#isReady(node) && !(node.op === "loop" && loops.push(node)));
    for (const each of loops) this.value(each);
    const missing = nodesOf(roots, (node) => !this.#isReady(node));
    for (const node of inIssueOrder(missing, this.#registers / 2)) this.value(node);
    for (const root of roots) if (root.type !== "tuple") this.value(root);
  }

  typed(root: Expr): string {
    return `${typeText(root)} ${this.value(root)}`;
  }

  hoist(roots: readonly Expr[], changing: ReadonlySet<Variable>): void {
    this.held.hoist(roots, changing, (node) => this.value(node));
  }

  /** Writes a loop that carries `state` on from `initial`. `body` ends with the next values, and the jump back. */
  cycle(
    state: readonly Variable[],
    initial: readonly string[],
    body: (head: string, exit: string) => [next: string[], jump: string],
  ): string[] {
    const [before, head, exit] = [this.#block, this.newLabel(), this.newLabel()];
    this.leave(`br label %${head}`, head);
    const firstLine = this.#lines.length;
    const names = state.map((each, index) => this.define(`phi ${typeText(each)} [${initial[index]}, %${before}]`));
    this.held.scoped(() => {
      for (const [index, each] of state.entries()) this.held.hold(each, [names[index]]);
      const [next, jump] = body(head, exit);
      for (const [index, name] of next.entries()) this.#lines[firstLine + index] += `, [${name}, %${this.#block}]`;
      this.leave(jump, exit);
    });
    return names;
  }

  #isReady(node: Expr): boolean {
    return node.op === "const" || this.held.has(node) || (node.op === "instruction" && node.name[0] === "=");
  }

  #nameOf(node: Expr): string {
    if (node.op === "const") return constantText(node);
    return this.held.get(node)?.[0] ?? (node as Instruction).name.slice(1);
  }

  #compute(node: Expr): void {
    if (node.op === "loop") this.#loop(node);
    else if (node.op === "pick") this.held.hold(node, [(this.held.get(node.args[0]) as string[])[node.component]]);
    else if (node.op !== "instruction") bug(`a ${node.op} has no value in LLVM`);
    else if (node.name === "spill") this.#spill(node);
    else if (node.type === "tuple") this.write(this.#textOf(node));
    else this.held.hold(node, [this.define(this.#textOf(node))]);
  }

  #spill(node: Expr): void {
    const slot = `%v${this.#count++}`;
    this.#slots.push(`  ${slot} = alloca ${typeText(node.args[0])}`);
    this.write(`store ${this.typed(node.args[0])}, ptr ${slot}`);
    this.held.hold(node, [slot]);
  }

  #textOf(node: Instruction): string {
    const { name, args } = node;
    const typed = (arg: Expr): string => `${typeText(arg)} ${this.#nameOf(arg)}`;
    if (name[0] !== "@")
      return name.replace(/([#$])(\d)/g, (_, mark, at) => (mark === "#" ? typed(args[at]) : this.#nameOf(args[at])));
    this.#declarations.add(`declare ${typeText(node)} ${name}(${args.map(typeText).join(", ")})`);
    return `call ${typeText(node)} ${name}(${args.map(typed).join(", ")})`;
  }

  #loop(node: Loop): void {
    const { test, initial, next } = partsOfLoop(node);
    const starts = initial.map((each) => this.value(each));
    this.hoist([test, ...next], new Set());
    const names = this.cycle(node.state, starts, (head, exit) => {
      const body = this.newLabel();
      this.leave(`br ${this.typed(test)}, label %${body}, label %${exit}`, body);
      this.together(next);
      return [next.map((each) => this.value(each)), `br label %${head}, !llvm.loop !0`];
    });
    this.held.hold(node, names);
  }
}
