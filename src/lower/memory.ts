import { getOrInsert } from "../base/collections.ts";
import { variable, withArgs } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Buffer, Output, Stage } from "../ir/graph.ts";
import { isElementary } from "../ir/operators.ts";
import { folder } from "../ir/traverse.ts";
import { expandElementary } from "../math/index.ts";
import { simplify } from "../simplify/simplify.ts";
import { loadFrom, type Storage, storageOfBuffer } from "./storage.ts";

/** Knows where each stage and buffer lies, and turns reads of them into loads. */
export class Memory {
  readonly addresses: Map<Buffer, Variable>;
  readonly #stages = new Map<Stage, Storage>();

  constructor(outputs: readonly Output[], addresses: ReadonlyMap<Buffer, Variable> = new Map()) {
    this.addresses = new Map(addresses);
    for (const { stage, buffer } of outputs) this.place(stage, this.#storageOfBuffer(buffer));
  }

  place(stage: Stage, storage: Storage): void {
    this.#stages.set(stage, storage);
  }

  storageOf(stage: Stage): Storage {
    return this.#stages.get(stage) as Storage;
  }

  /**
   * Makes a rewrite that gives variables their values and turns reads into loads. Elementary functions are expanded
   * here, since bounds no longer need their ranges, and their own tables must become loads too.
   */
  flattener(values: ReadonlyMap<Variable, Expr>): (root: Expr) => Expr {
    const flatten = folder<Expr>((node, args): Expr => {
      if (node.op === "var") return values.get(node) ?? node;
      if (node.op === "call") return loadFrom(this.storageOf(node.stage), node.component, args);
      if (node.op === "read") return loadFrom(this.#storageOfBuffer(node.buffer), 0, args);
      if (isElementary(node.op))
        return this.flattener(new Map())(
          expandElementary(
            node.op,
            args.map((arg) => simplify(arg)),
          ),
        );
      return withArgs(node, args);
    });
    return (root) => simplify(flatten(root));
  }

  #storageOfBuffer(buffer: Buffer): Storage {
    return storageOfBuffer(
      buffer,
      getOrInsert(this.addresses, buffer, () => variable(buffer.name, "address", buffer.range)),
    );
  }
}
