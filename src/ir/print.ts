import { getOrInsert } from "../base/collections.ts";
import type { Constant, Expr, Loop, Reduce, Variable } from "./expr.ts";
import type { Graph, Output, Stage } from "./graph.ts";
import type { Range } from "./range.ts";
import { rootsOf, stagesOf } from "./stages.ts";
import { nodesOf } from "./traverse.ts";
import { isReal } from "./types.ts";

/** Some expressions as text, and the `let` lines that must come before them. */
export interface Printed {
  readonly bindings: readonly string[];
  readonly texts: readonly string[];
}

interface Phrase {
  readonly text: string;
  /** How tightly it holds together, as in JavaScript. */
  readonly strength: number;
}

const [CHOICE, COMPARISON, PREFIX, ATOM] = [0, 6, 10, 11];

const INFIX: Partial<Record<Expr["op"], readonly [symbol: string, strength: number]>> = {
  or: ["||", 1],
  and: ["&&", 2],
  bitOr: ["|", 3],
  bitXor: ["^", 4],
  bitAnd: ["&", 5],
  eq: ["==", COMPARISON],
  lt: ["<", COMPARISON],
  le: ["<=", COMPARISON],
  shl: ["<<", 7],
  shr: [">>", 7],
  add: ["+", 8],
  sub: ["-", 8],
  mul: ["*", 9],
  divide: ["/", 9],
};

/** A shared node up to this long is easier to read repeated than named. */
const LONGEST_REPEATED = 16;

/** An operand longer than this gets a line of its own. */
const LONGEST_OPERAND = 100;

/**
 * Prints expressions in one naming scope. A `let` names a formula and not a value, so it may mention a variable
 * that a later `sum` or `loop` binds.
 */
export class Printer {
  private readonly names = new Map<Expr, string>();
  private readonly taken = new Set<string>();
  private readonly suffixes = new Map<string, number>();
  /** The nodes that a `let` in sight has named, in order. */
  private readonly bound = new Map<Expr, string>();

  /** A variable's name, with a suffix if another has it already. */
  nameOf(node: Variable): string {
    return getOrInsert(this.names, node, () =>
      this.taken.has(node.name) ? this.fresh(`${node.name}_`) : this.take(node.name),
    );
  }

  /** Nodes that an earlier call has bound are referred to by name. */
  print(roots: readonly Expr[]): Printed {
    const nodes = nodesOf(roots, (node) => !this.bound.has(node));
    const uses = new Map<Expr, number>();
    for (const used of [...roots, ...nodes.flatMap((node) => node.args)]) uses.set(used, (uses.get(used) ?? 0) + 1);

    const [bindings, phrases, wanted] = [[] as string[], new Map<Expr, Phrase>(), new Set(roots)];
    const phraseOf = (node: Expr): Phrase => phrases.get(node) ?? atom(this.bound.get(node) as string);
    for (const node of nodes) {
      const phrase = this.phrase(node, node.args.map(phraseOf));
      const longest = uses.get(node) !== 1 ? LONGEST_REPEATED : wanted.has(node) ? Infinity : LONGEST_OPERAND;
      if (node.args.length === 0 || phrase.text.length <= longest) phrases.set(node, phrase);
      else {
        this.bound.set(node, this.fresh("t"));
        bindings.push(`let ${this.bound.get(node)} = ${phrase.text}`);
      }
    }
    return { bindings, texts: roots.map((root) => phraseOf(root).text) };
  }

  /** Runs `body`, and then forgets the `let` lines that it printed, as at the end of a block. */
  block<Result>(body: () => Result): Result {
    const outer = this.bound.size;
    const result = body();
    for (const node of [...this.bound.keys()].slice(outer)) this.bound.delete(node);
    return result;
  }

  private take(name: string): string {
    this.taken.add(name);
    return name;
  }

  private fresh(stem: string): string {
    let suffix = this.suffixes.get(stem) ?? 1;
    while (this.taken.has(stem + suffix)) suffix++;
    this.suffixes.set(stem, suffix);
    return this.take(stem + suffix);
  }

  private phrase(node: Expr, operands: readonly Phrase[]): Phrase {
    const texts = operands.map(({ text }) => text);
    const list = texts.join(", ");
    const [a, b, c] = operands;
    switch (node.op) {
      case "const":
        return { text: printConstant(node), strength: node.value < 0 || Object.is(node.value, -0) ? PREFIX : ATOM };
      case "var":
        return atom(this.nameOf(node));
      case "param":
        return atom(`$${node.name}`);
      case "neg":
      case "not":
        return { text: `${node.op === "neg" ? "-" : "!"}${held(a, ATOM)}`, strength: PREFIX };
      case "select":
        return { text: `${held(a, CHOICE + 1)} ? ${held(b, CHOICE + 1)} : ${c.text}`, strength: CHOICE };
      case "call":
        return atom(`${node.stage.name}(${list})${node.stage.values.length > 1 ? `[${node.component}]` : ""}`);
      case "read":
        return atom(`${node.buffer.name}[${list}]`);
      case "reduce":
      case "loop":
        return atom(this.binder(node, texts));
      case "pick": {
        const [tuple] = node.args;
        return tuple.op === "reduce" && tuple.args.length === 3 ? a : atom(`${a.text}[${node.component}]`);
      }
      case "load":
        return atom(
          `${held(a, ATOM)}<${node.element}${node.run > 1 ? `x${node.run}` : ""}>[${texts.slice(1).join(", ")}]`,
        );
      case "shuffle":
        return atom(printShuffle(node.pattern, list));
      case "instruction":
        return atom(`${node.name}${node.immediates.length > 0 ? `<${node.immediates.join(" ")}>` : ""}(${list})`);
    }
    const infix = INFIX[node.op];
    if (!infix) return atom(`${node.op}(${list})`);
    const [symbol, strength] = infix;
    const left = held(a, strength === COMPARISON ? strength + 1 : strength);
    return { text: `${left} ${symbol} ${held(b, strength + 1)}`, strength };
  }

  private binder(node: Reduce | Loop, texts: readonly string[]): string {
    if (node.op === "reduce") {
      const name = { add: "sum", min: "minimum", max: "maximum" }[node.reducer];
      return `${name}(${this.nameOf(node.variable)} in ${texts[0]}..${texts[1]}: ${texts.slice(2).join(", ")})`;
    }
    const assign = (start: number): string =>
      node.state.map((each, index) => `${this.nameOf(each)} = ${texts[start + index]}`).join(", ");
    return `loop(${assign(1)}; ${texts[0]}; ${assign(1 + node.state.length)})`;
  }
}

function atom(text: string): Phrase {
  return { text, strength: ATOM };
}

function held({ text, strength }: Phrase, least: number): string {
  return strength < least ? `(${text})` : text;
}

function printConstant({ type, value }: Constant): string {
  if (type === "bool") return String(value !== 0);
  if (!Number.isFinite(value)) return String(value);
  if (!isReal(type)) return String(Number.isInteger(value) ? BigInt(value) : value);
  const digits = Object.is(value, -0) ? "-0" : String(type === "f32" ? shortestF32(value) : value);
  return `${digits}${/[.e]/.test(digits) ? "" : ".0"}${type === "f32" ? "f" : ""}`;
}

function shortestF32(value: number): number {
  for (let precision = 1; ; precision++) {
    const short = Number(value.toPrecision(precision));
    if (Math.fround(short) === value) return short;
  }
}

function printShuffle(pattern: readonly number[], sources: string): string {
  const [first, second] = pattern;
  const regular = pattern.length > 2 && pattern.every((lane, index) => lane === first + index * (second - first));
  if (!regular) return `shuffle<${pattern.join(" ")}>(${sources})`;
  if (first === second) return `shuffle<${first} x${pattern.length}>(${sources})`;
  return `shuffle<${first} ${second} … ${pattern.at(-1)}>(${sources})`;
}

export function printRange({ min, max, nan }: Range): string {
  return `[${min}, ${max}]${nan ? " or NaN" : ""}`;
}

export function printExpr(root: Expr): string {
  const { bindings, texts } = new Printer().print([root]);
  return [...bindings, ...texts].join("\n");
}

export function printStage(stage: Stage): string {
  const printer = new Printer();
  const names = (variables: readonly Variable[]): string => variables.map((each) => printer.nameOf(each)).join(", ");
  const head = `${stage.kind} ${stage.name}(${names(stage.variables)})`;
  const roots = rootsOf(stage);
  const { bindings, texts } = printer.print(roots);
  const textOf = (root: Expr): string => texts[roots.indexOf(root)];
  const list = (items: readonly Expr[]): string => items.map(textOf).join(", ");
  const body = ((): string[] => {
    switch (stage.kind) {
      case "func":
        return [list(stage.values)];
      case "scan":
        return [
          `over ${names([stage.variables[stage.axis]])} in ${textOf(stage.from)}..${textOf(stage.to)}${stage.reverse ? " reversed" : ""}`,
          `first ${list(stage.first)}`,
          `next(${names(stage.previous)}) ${list(stage.values)}`,
        ];
      case "scatter":
        return [
          ...stage.domain.map((span) => `over ${names([span.variable])} in ${textOf(span.from)}..${textOf(span.to)}`),
          `at ${list(stage.at)}`,
          `add ${list(stage.values)}`,
        ];
    }
  })();
  const lines = [...bindings, ...body];
  return lines.length === 1 ? `${head} = ${lines[0]}` : [`${head}:`, ...lines].join("\n  ");
}

function printOutput({ stage, buffer, extents }: Output): string {
  const { bindings, texts } = new Printer().print(extents);
  return [...bindings, `output ${buffer.name}: ${buffer.element}[${texts.join(", ")}] = ${stage.name}`].join("\n");
}

export function printGraph(graph: Graph): string {
  return [...stagesOf(graph).map(printStage), ...graph.outputs.map(printOutput)].join("\n");
}
