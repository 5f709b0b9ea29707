import { getOrInsert } from "../../base/collections.ts";
import { bug } from "../../base/errors.ts";
import { partsOfLoop } from "../../ir/build.ts";
import type { Expr, Loop, Variable } from "../../ir/expr.ts";
import { finder, nodesOf } from "../../ir/traverse.ts";
import type { Encoder, WasmType } from "./encoder.ts";
import { wasmTypeOf } from "./scalars.ts";

/**
 * Emits the values of one function. A shared node is computed once and kept in a local for the rest of its scope,
 * and what does not change in a loop is computed before it.
 */
export class ValueWriter {
  readonly locals: WasmType[] = [];
  readonly #out: Encoder;
  readonly #firstLocal: number;
  readonly #uses = new Map<Expr, number>();
  /** A loop's components lie in the locals of its variables. */
  readonly #held = new Map<Expr, readonly number[]>();
  /** The nodes that each open scope has computed, with the locals that it has taken. */
  readonly #scopes: { nodes: Expr[]; locals: number[] }[] = [{ nodes: [], locals: [] }];
  readonly #spare = new Map<WasmType, number[]>();

  constructor(out: Encoder, parameterCount: number, roots: readonly Expr[]) {
    this.#out = out;
    this.#firstLocal = parameterCount;
    for (const used of [...roots, ...nodesOf(roots).flatMap(({ args }) => args)])
      this.#uses.set(used, (this.#uses.get(used) ?? 0) + 1);
  }

  /** Runs `write`, and then forgets what it computed, which code outside it cannot rely on. */
  scoped(write: () => void): void {
    const scope = { nodes: [], locals: [] };
    this.#scopes.push(scope);
    write();
    this.#scopes.pop();
    for (const node of scope.nodes) this.#held.delete(node);
    for (const local of scope.locals)
      getOrInsert(this.#spare, this.locals[local - this.#firstLocal], () => []).push(local);
  }

  newLocal(type: WasmType): number {
    const local = this.#spare.get(type)?.pop() ?? this.#firstLocal + this.locals.push(type) - 1;
    this.#scopes[this.#scopes.length - 1].locals.push(local);
    return local;
  }

  /** Takes the value on the stack as that of `node`, and returns its local. */
  keep(node: Expr, op: "local.set" | "local.tee" = "local.set"): number {
    const local = this.newLocal(wasmTypeOf(node.type));
    this.#out.op(op, local);
    this.#hold(node, [local]);
    return local;
  }

  /** Forgets what was loaded through `addresses`, since it is about to change. */
  forget(addresses: ReadonlySet<Variable>): void {
    for (const node of this.#held.keys()) {
      if (dependsOnMemory(node) && node.free.some((each) => addresses.has(each))) this.#held.delete(node);
    }
  }

  /** Computes the largest parts of `roots` that use none of the variables in `changing` and none yet to be bound. */
  hoist(roots: readonly Expr[], changing: ReadonlySet<Variable>): void {
    const isSteady = (node: Expr): boolean =>
      node.free.every((each) => this.#held.has(each) && !(changing.has(each) && dependsOnMemory(node)));
    const steady: Expr[] = [];
    nodesOf(roots, (node) => {
      if (this.#held.has(node) || node.op === "const") return false;
      const isValue = node.type !== "tuple" || node.op === "loop";
      if (isValue && isSteady(node)) steady.push(node);
      return !isValue || !isSteady(node);
    });
    for (const node of steady) {
      if (this.#held.has(node)) continue;
      if (node.op === "loop") this.#loop(node);
      else this.push(node, true);
    }
  }

  /** Leaves a value on the stack, or else in a local if `aside` is set. A store leaves nothing. */
  push(root: Expr, aside = false): void {
    const pending: [node: Expr, hasOperands: boolean][] = [[root, false]];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const [node, hasOperands] = next;
      if (node.op === "instruction" && hasOperands) {
        if (node.name === "v128.const") this.#out.op(node.name).raw(node.immediates);
        else this.#out.op(node.name, ...node.immediates);
        const isShared = node.type !== "tuple" && this.#uses.get(node) !== 1;
        if (isShared && !(aside && node === root)) this.keep(node, "local.tee");
      } else if (node.op === "instruction" && !this.#held.has(node)) {
        pending.push([node, true]);
        for (let index = node.args.length - 1; index >= 0; index--) pending.push([node.args[index], false]);
      } else this.#pushLeaf(node);
    }
    if (aside) this.keep(root);
  }

  #pushLeaf(node: Expr): void {
    if (node.op === "const") {
      this.#out.constant(wasmTypeOf(node.type), node.value);
      return;
    }
    const [holder, component] = node.op === "pick" ? [node.args[0], node.component] : [node, 0];
    if (holder.op === "loop" && !this.#held.has(holder)) this.#loop(holder);
    this.#out.op("local.get", this.#held.get(holder)?.[component] ?? bug(`a ${node.op} has no value in WebAssembly`));
  }

  #hold(node: Expr, locals: readonly number[]): void {
    this.#held.set(node, locals);
    this.#scopes[this.#scopes.length - 1].nodes.push(node);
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
        for (const [index, each] of node.state.entries()) this.#hold(each, [locals[index]]);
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
    this.#hold(node, locals);
  }
}

const dependsOnMemory = finder((node) => node.op === "instruction" && node.name.includes(".load"));
