import { getOrInsert } from "../../base/collections.ts";
import { type Field, WORD_BYTES } from "../../base/gpu-signature.ts";
import { apply, div, instruction, int, mod, parameter, withArgs } from "../../ir/build.ts";
import type { Expr, Parameter, Variable } from "../../ir/expr.ts";
import { printExpr } from "../../ir/print.ts";
import { rewriteStatement, type Statement } from "../../ir/statement.ts";
import { finder, folder, nodesOf } from "../../ir/traverse.ts";
import { op } from "../../legalize/gpu/operations.ts";
import { bitsFor } from "../../legalize/machine.ts";

type Source = Field extends infer Each ? (Each extends Field ? Omit<Each, "offset" | "path" | "type"> : never) : never;

/** A longer formula is named in a signature by what it uses. */
const MOST_PRINTED_NODES = 9;

export const hasF64 = finder(({ type }) => type === "f64");

/** The scalars of one kernel: what the host computes for it, and the uniform block that carries them. */
export class Uniforms {
  readonly fields: Field[] = [];
  /** What the `argument` fields hold. */
  readonly arguments: Expr[] = [];
  /** By the slot of the parameter that stands for each. */
  readonly #supplies: (() => readonly Expr[])[] = [];
  /** Parameters that stand for something, and what the host computes for those that are uniform. */
  readonly #standIns = new Map<Expr, Expr | undefined>();
  readonly #words = new Map<Expr, Expr>();
  readonly #original = folder<Expr>(withArgs, (node) => this.#standIns.get(node));

  /** Replaces the largest values that `isForHost` picks with parameters. */
  hoist(body: Statement, isForHost: (node: Expr) => boolean): Statement {
    const replace = folder<Expr>(withArgs, (node) => {
      if (node.op === "const" || node.op === "var" || this.#standIns.has(node)) return node;
      if (node.type === "tuple" || !isForHost(node)) return undefined;
      const value = this.#original(node);
      return this.#standIn(node, () => this.#wordsFor(value, node), value);
    });
    return rewriteStatement(body, replace);
  }

  /** Binds a variable to the invocation's index, or to the workgroup's along an axis of the grid. */
  place(variable: Variable, axis: number | undefined, body: Statement): Statement {
    const supply = (): Expr =>
      axis === undefined
        ? instruction("invocation", "b32", [])
        : op(
            "add",
            instruction("group", "b32", [], [axis]),
            this.field(`first group ${"xyz"[axis]}`, { kind: "firstGroup", axis }),
          );
    return { kind: "let", variable, value: this.#standIn(variable, () => [supply()]), body };
  }

  /** Takes a parameter as legalization has left it. */
  wordsOf({ slot }: Parameter): readonly Expr[] {
    return this.#supplies[slot]();
  }

  /** The field for a value that the host computes, and that fits a word. */
  word(value: Expr, path = describe(value)): Expr {
    return getOrInsert(this.#words, value, () =>
      this.field(
        path,
        { kind: "argument", index: this.arguments.push(value) - 1 },
        value.type === "f32" ? "f32" : "b32",
      ),
    );
  }

  zero(): Expr {
    return this.word(int(0), "zero");
  }

  field(path: string, source: Source, type: Field["type"] = "b32"): Expr {
    const index = this.fields.push({ path, type, offset: this.fields.length * WORD_BYTES, ...source }) - 1;
    return instruction("field", type, [], [index]);
  }

  #standIn({ type, range }: Expr, supply: () => readonly Expr[], value?: Expr): Parameter {
    const standIn = parameter("uniform", this.#supplies.push(supply) - 1, "scalar", type, range);
    this.#standIns.set(standIn, value);
    return standIn;
  }

  #wordsFor(value: Expr, { range }: Expr): Expr[] {
    if (value.type !== "f64" && (value.type !== "int" || bitsFor(range) <= 32)) return [this.word(value)];
    const bits = value.type === "f64" ? apply("toBits", [value]) : value;
    return [
      this.word(mod(bits, 2 ** 32), `${describe(value)}, low`),
      this.word(apply("wrap", [div(bits, 2 ** 32), int(32)]), `${describe(value)}, high`),
    ];
  }
}

function describe(value: Expr): string {
  const nodes = nodesOf([value]);
  if (nodes.length <= MOST_PRINTED_NODES && !printExpr(value).includes("\n")) return printExpr(value);
  return `from ${[...new Set(nodes.flatMap((node) => (node.op === "param" || node.type === "address" ? (node as Variable).name : [])))].join(", ")}`;
}
