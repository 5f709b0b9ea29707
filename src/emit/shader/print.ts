import { getOrInsert } from "../../base/collections.ts";
import type { Instruction, Kernel, LocalVariable, MemoryName, Operand, Value } from "../../base/gpu-kernel.ts";
import type { TextureResource } from "../../base/gpu-signature.ts";
import type { Dialect, Named } from "./dialect.ts";

/** A value with one use is written in place, while that stays this short. */
const LONGEST_PHRASE = 72;

/** Users' names reach a shader only as letters and digits, and their other text only as plain characters in comments. */
function identifier(text: string, number: number | string): string {
  const stem = text
    .replace(/[^a-z0-9]+/gi, "_")
    .replace(/^[_\d]+/, "")
    .slice(0, 32)
    .replace(/_$/, "");
  return `${stem || "v"}_${number}`;
}

const comment = (text: string): string => `// ${text.replace(/[^ -[\]-~]/g, "?")}`;

function operandsOf(instruction: Instruction): readonly Operand[] {
  if (instruction.kind === "compute") return instruction.operands;
  const {
    at = [],
    components = [],
    index,
    value,
    test,
  } = instruction as Partial<Record<"at" | "components", Operand[]> & Record<"index" | "value" | "test", Operand>>;
  return [...at, ...components, index, value, test].filter((each) => typeof each === "object");
}

/** For each value, the lists of instructions in which it is used, once for each use. */
function usesIn(list: readonly Instruction[], uses: Map<Operand, (readonly Instruction[])[]>): typeof uses {
  for (const each of list) {
    for (const operand of operandsOf(each))
      getOrInsert(uses, operand, () => []).push(each.kind === "loop" ? each.head : list);
    for (const inner of each.kind === "if"
      ? [each.body, each.otherwise]
      : each.kind === "loop"
        ? [each.head, each.body]
        : [])
      usesIn(inner, uses);
  }
  return uses;
}

/** A kernel's source in a shading language. Its entry point is `main`. */
export function printShader(kernel: Kernel, dialect: Dialect): string {
  const named = <Thing extends { path: string }>(
    things: readonly Thing[],
    tag: string,
  ): Named<Thing & { comment: string }>[] =>
    things.map((thing, index) => ({
      ...thing,
      name: identifier(thing.path, `${tag}${index}`),
      comment: comment(thing.path),
    }));
  const [fields, resources, shared] = [
    named(kernel.signature.fields, "f"),
    named(kernel.signature.resources, "r"),
    named(kernel.shared, "w"),
  ];
  const uses = usesIn(kernel.body, new Map());
  const phrases = new Map<Operand, string>();
  const lines = [comment(kernel.signature.name), ...dialect.head({ kernel, fields, resources, shared })];
  let [indent, literals] = ["  ", 0];

  const say = (line: string): void => void lines.push(indent + line);
  const nameOf = ({ name = "", id }: Value | LocalVariable): string => identifier(name, id);

  /** Makes a constant a value of run time, since a language may refuse to fold what it would gladly compute. */
  function unfolded(operand: Operand): string {
    const name = identifier("literal", `l${literals++}`);
    say(dialect.constant(operand.type, name, phraseOf(operand)));
    return name;
  }

  function phraseOf(operand: Operand): string {
    if (operand.kind === "value") return phrases.get(operand) ?? nameOf(operand);
    const { type, value } = operand;
    if (Number.isFinite(value) && !Object.is(value, -0)) return dialect.literal(type, value);
    const [bits] = new Int32Array(Float32Array.of(value).buffer);
    const single = dialect.operations.reinterpret(
      "f32",
      "b32",
    )(unfolded({ kind: "literal", type: "b32", value: bits }));
    return type === "f32" ? single : dialect.operations.convert(type, "f32")(single);
  }

  const bare = (phrase: string): string => (phrase.startsWith("(") ? phrase.slice(1, -1) : phrase);
  const textOf = (operand: Operand): string => bare(phraseOf(operand));
  const define = (result: Value, phrase: string): void =>
    say(dialect.constant(result.type, nameOf(result), bare(phrase)));

  function arrayOf({ space, index }: MemoryName): [name: string, isAtomic: boolean] {
    if (space === "workgroup") return [shared[index].name, shared[index].atomic];
    const resource = resources[index];
    return [resource.name, resource.kind === "buffer" && resource.access === "atomic"];
  }

  function within(opening: string, print: () => void): void {
    say(`${opening} {`);
    indent += "  ";
    print();
    indent = indent.slice(2);
  }

  function printList(list: readonly Instruction[]): void {
    for (const each of list) printInstruction(each, list);
  }

  function printInstruction(each: Instruction, list: readonly Instruction[]): unknown {
    switch (each.kind) {
      case "compute": {
        const { result, op, operands } = each;
        const isConstant = operands.every(({ kind }) => kind === "literal");
        const phrase = dialect.operations[op](
          result.type,
          operands[0].type,
        )(...operands.map(isConstant ? unfolded : phraseOf));
        const users = uses.get(result);
        const isInPlace =
          users?.length === 1 && users[0] === list && result.name === undefined && phrase.length <= LONGEST_PHRASE;
        return isInPlace ? phrases.set(result, phrase) : define(result, phrase);
      }
      case "field":
        return phrases.set(each.result, dialect.field(fields[each.index].name));
      case "invocation":
        return define(each.result, dialect.invocation);
      case "group":
        return phrases.set(each.result, dialect.group(each.axis));
      case "declare":
        return say(dialect.variable(each.variable.type, nameOf(each.variable), textOf(each.value)));
      case "set":
        return say(`${nameOf(each.variable)} = ${textOf(each.value)};`);
      case "get":
        return define(each.result, nameOf(each.variable));
      case "if":
        within(`if (${textOf(each.test)})`, () => printList(each.body));
        if (each.otherwise.length > 0) within("} else", () => printList(each.otherwise));
        return say("}");
      case "loop":
        within(dialect.loop, () => {
          printList(each.head);
          say(`if (!${phraseOf(each.test)}) { break; }`);
          printList(each.body);
        });
        return say("}");
      case "load": {
        const [array, isAtomic] = arrayOf(each.memory);
        return define(each.result, dialect.load(array, textOf(each.index), isAtomic));
      }
      case "store": {
        const [array, isAtomic] = arrayOf(each.memory);
        return say(dialect.store(array, textOf(each.index), textOf(each.value), isAtomic));
      }
      case "atomic": {
        const update = dialect.atomic(each.op, arrayOf(each.memory)[0], textOf(each.index), textOf(each.value));
        return uses.has(each.result) ? define(each.result, update) : say(`${update};`);
      }
      case "barrier":
        return say(dialect.barrier);
      case "subgroup":
        return define(each.result, dialect.subgroup(each.op, textOf(each.value)));
      case "elect":
        return define(each.result, dialect.elect);
      case "fetch": {
        const texel = identifier("texel", each.results[0].id);
        const sampler = each.sampler === undefined ? undefined : resources[each.sampler].name;
        for (const [index, result] of each.results.entries()) phrases.set(result, dialect.component(texel, index));
        return say(
          dialect.fetch(
            texel,
            resources[each.texture] as Named<TextureResource>,
            sampler,
            textOf(each.at[0]),
            textOf(each.at[1]),
          ),
        );
      }
      case "write":
        return say(
          dialect.write(
            resources[each.texture] as Named<TextureResource>,
            textOf(each.at[0]),
            textOf(each.at[1]),
            each.components.map(textOf),
          ),
        );
      case "note":
        return say(comment(each.text));
    }
  }

  printList(kernel.body);
  return `${lines.join("\n")}\n}\n`;
}
