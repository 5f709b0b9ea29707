import { getOrInsert } from "../../base/collections.ts";
import { bug } from "../../base/errors.ts";
import { partsOfLoop } from "../../ir/build.ts";
import type { Expr, Instruction, Loop, Variable } from "../../ir/expr.ts";
import { finder } from "../../ir/traverse.ts";
import { HeldValues } from "../held-values.ts";
import type { Encoder, WasmType } from "./encoder.ts";
import { wasmTypeOf } from "./scalars.ts";

/** The locals that a block of code has taken. */
class Scope {
  readonly locals = new Set<number>();
  /** For nodes whose locals are to be given back after their last use. */
  readonly usesLeft = new Map<Expr, number>();
}

/** Engines allow 50,000 locals. Past this many, a function hoists no more, and gives locals back as soon as it can. */
const PLENTY_OF_LOCALS = 4096;

/** Emits the values of one function, and keeps shared ones in locals. */
export class ValueWriter {
  readonly locals: WasmType[] = [];
  readonly #out: Encoder;
  readonly #firstLocal: number;
  readonly #uses = new Map<Expr, number>();
  /** A loop's components lie in the locals of its variables. */
  readonly #held = new HeldValues<readonly number[]>(dependsOnMemory);
  #scope = new Scope();
  readonly #spare = new Map<WasmType, number[]>();

  /** `nodes` are all those under `roots`. */
  constructor(out: Encoder, parameterCount: number, roots: readonly Expr[], nodes: readonly Expr[]) {
    this.#out = out;
    this.#firstLocal = parameterCount;
    const count = (used: Expr): unknown => this.#uses.set(used, (this.#uses.get(used) ?? 0) + 1);
    roots.forEach(count);
    for (const node of nodes) node.args.forEach(count);
  }

  /** Runs `write`, and then forgets what it computed, which code outside it cannot rely on. */
  scoped(write: () => void): void {
    const outer = this.#scope;
    this.#scope = new Scope();
    this.#held.scoped(write);
    for (const local of this.#scope.locals) this.#giveBack(local);
    this.#scope = outer;
  }

  newLocal(type: WasmType): number {
    const local = this.#spare.get(type)?.pop() ?? this.#firstLocal + this.locals.push(type) - 1;
    this.#scope.locals.add(local);
    return local;
  }

  /** Takes the value on the stack as that of `node`, and returns its local. */
  keep(node: Expr, op: "local.set" | "local.tee" = "local.set"): number {
    const local = this.newLocal(wasmTypeOf(node.type));
    this.#out.op(op, local);
    this.#held.hold(node, [local]);
    if (op === "local.tee" && this.#isCrowded) this.#scope.usesLeft.set(node, (this.#uses.get(node) as number) - 1);
    else this.#scope.usesLeft.delete(node);
    return local;
  }

  forget(addresses: ReadonlySet<Variable>): void {
    this.#held.forget(addresses);
  }

  hoist(roots: readonly Expr[], changing: ReadonlySet<Variable>): void {
    this.#held.hoist(roots, changing, (node) => {
      if (this.#isCrowded) return;
      if (node.op === "loop") this.#loop(node);
      else this.push(node, true);
    });
    // A loop follows, and each of its iterations needs what is held now.
    this.#scope.usesLeft.clear();
  }

  /** Leaves a value on the stack, or else in a local if `aside` is set. A store leaves nothing. */
  push(root: Expr, aside = false): void {
    // A gap says that the instruction beneath it has its operands on the stack.
    const pending: (Expr | undefined)[] = [root];
    while (pending.length > 0) {
      const node = pending.pop();
      if (!node) this.#write(pending.pop() as Instruction, aside && pending.length === 0);
      else if (node.op === "instruction" && !this.#held.has(node)) {
        pending.push(node, undefined);
        for (let index = node.args.length - 1; index >= 0; index--) pending.push(node.args[index]);
      } else this.#pushLeaf(node);
    }
    if (aside) this.keep(root);
  }

  get #isCrowded(): boolean {
    return this.locals.length >= PLENTY_OF_LOCALS;
  }

  #write(node: Instruction, isKeptAside: boolean): void {
    const isConstant = node.name === "v128.const";
    if (isConstant) this.#out.op(node.name).raw(node.immediates);
    else this.#out.op(node.name, ...node.immediates);
    const isShared = node.type !== "tuple" && this.#uses.get(node) !== 1;
    if (isShared && !isKeptAside && !(isConstant && this.#isCrowded)) this.keep(node, "local.tee");
  }

  #pushLeaf(node: Expr): void {
    if (node.op === "const") {
      this.#out.constant(wasmTypeOf(node.type), node.value);
      return;
    }
    const holder = node.op === "pick" ? node.args[0] : node;
    if (holder.op === "loop" && !this.#held.has(holder)) this.#loop(holder);
    const locals = this.#held.get(holder) ?? bug(`a ${node.op} has no value in WebAssembly`);
    this.#out.op("local.get", locals[node.op === "pick" ? node.component : 0]);
    const left = this.#scope.usesLeft.get(node);
    if (left !== undefined) this.#scope.usesLeft.set(node, left - 1);
    if (left === 1) {
      this.#held.drop(node);
      this.#giveBack(locals[0]);
    }
  }

  #giveBack(local: number): void {
    this.#scope.locals.delete(local);
    getOrInsert(this.#spare, this.locals[local - this.#firstLocal], () => []).push(local);
  }

  #loop(node: Loop): void {
    const { test, initial, next } = partsOfLoop(node);
    const locals = node.state.map(({ type }) => this.newLocal(wasmTypeOf(type)));
    const assign = (values: readonly Expr[]): void => {
      for (const value of values) this.push(value);
      for (const local of locals.toReversed()) this.#out.op("local.set", local);
    };
    const withState = (write: () => void): void =>
      this.scoped(() => {
        for (const [index, each] of node.state.entries()) this.#held.hold(each, [locals[index]]);
        write();
      });
    assign(initial);
    this.hoist([test, ...next], new Set());
    this.#out.open("block").open("loop");
    withState(() => {
      this.push(test);
      this.#out.op("i32.eqz").op("br_if", 1);
      assign(next);
    });
    this.#out.op("br", 0).op("end").op("end");
    this.#held.hold(node, locals);
  }
}

const dependsOnMemory = finder((node) => node.op === "instruction" && node.name.includes(".load"));
