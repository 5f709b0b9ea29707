import { ELEMENTS, isRealElement, type Samples } from "../base/elements.ts";
import type { ArraySignature, FrameSignature, ImageSignature, InputSignature, InputTree } from "../base/signature.ts";
import { isWholeBetween } from "../runtime/checks.ts";
import { refuse } from "../runtime/refusals.ts";

export type FileLoader = (file: string, input: ImageSignature | FrameSignature, name: string) => Promise<object>;

/** Makes up an image, array or frame that no operand gives. */
export type Inventor = (input: Exclude<InputSignature, { kind: "scalar" | "constant" }>, name: string) => object;

/** Turns `[INPUT] [name=value…]` into a pipeline's argument. Files are loaded in the order of their declaration. */
export async function argumentsFrom(
  operands: readonly string[],
  tree: InputTree,
  load: FileLoader,
  invent?: Inventor,
): Promise<unknown> {
  const texts = textsByName(operands, namedInputs(tree, ""));

  async function build(input: InputTree, name: string): Promise<unknown> {
    const text = texts.get(name);
    if (input.kind === "list" || input.kind === "record") {
      if (text !== undefined) return parseJson(text, name);
      const entries: [string, unknown][] = [];
      for (const [key, child] of childrenOf(input)) entries.push([key, await build(child, join(name, key))]);
      return input.kind === "list" ? entries.map(([, value]) => value) : Object.fromEntries(entries);
    }
    if (input.kind === "constant") return text === undefined ? undefined : parseConstant(text, input.fallback, name);
    if (invent && text === undefined && input.kind !== "scalar") return invent(input, name);
    if (text === undefined) {
      if (input.kind === "scalar" && input.fallback !== undefined) return undefined;
      const example = { scalar: "NUMBER", image: "FILE", frame: "FILE", array: "[NUMBER,…]" }[input.kind];
      refuse("missing-argument", `The pipeline needs ${name}.`, `Add ${name}=${example}.`);
    }
    if (input.kind === "scalar") return parseNumber(text, name);
    return input.kind === "array" ? parseArray(text, input, name) : load(text, input, name);
  }

  return build(tree, "");
}

/** Arguments that say no more than which variant is meant: constants, and formats in the place of frames. */
export function choicesFrom(operands: readonly string[], tree: InputTree): unknown {
  const texts = textsByName(operands, namedInputs(tree, ""));
  const build = (input: InputTree, name: string): unknown => {
    const text = texts.get(name);
    if (text === undefined) {
      const entries = childrenOf(input).map(([key, child]) => [key, build(child, join(name, key))]);
      return entries.length > 0 ? Object.fromEntries(entries) : undefined;
    }
    if (input.kind === "frame") return { format: text };
    if (input.kind === "constant") return parseConstant(text, input.fallback, name);
    return refuse("wrong-argument", `${name} is neither a frame nor a constant.`, "Leave it out.");
  };
  return build(tree, "");
}

function childrenOf(input: InputTree): readonly (readonly [string, InputTree])[] {
  if (input.kind === "list") return input.items.map((item, index) => [String(index), item]);
  return input.kind === "record" ? input.fields : [];
}

function join(name: string, key: string): string {
  return name ? `${name}.${key}` : key;
}

function namedInputs(input: InputTree, name: string): [string, InputTree][] {
  return [[name, input], ...childrenOf(input).flatMap(([key, child]) => namedInputs(child, join(name, key)))];
}

function textsByName(operands: readonly string[], inputs: readonly [string, InputTree][]): Map<string, string> {
  const names = inputs.map(([name]) => name);
  const texts = new Map<string, string>();
  for (const operand of operands) {
    // A slash before the equals sign makes the operand a path.
    const [, key, text = operand] = /^([^=/\\]+)=(.*)$/s.exec(operand) ?? [];
    const name =
      key?.replace(/\[(\d+)\]/g, ".$1") ?? inputs.find(([, { kind }]) => kind === "image" || kind === "frame")?.[0];
    if (name === undefined || !names.includes(name)) {
      const leaves = inputs.filter(([, input]) => input.kind !== "list" && input.kind !== "record");
      refuse(
        "unknown-argument",
        key === undefined
          ? `The pipeline takes no image or frame, but got ${operand}.`
          : `The pipeline has no input ${key}.`,
        `Its inputs are: ${leaves.map(([leaf]) => leaf).join(", ") || "none"}.`,
      );
    }
    const rival = [...texts.keys()].find((other) => isWithin(name, other) || isWithin(other, name));
    if (rival !== undefined) {
      refuse(
        "repeated-argument",
        `${operand} sets ${name}, but ${rival} is already ${texts.get(rival)}.`,
        "Set each input once. Only the first image or frame goes without a name: give the others as name=value.",
      );
    }
    texts.set(name, text);
  }
  return texts;
}

function isWithin(name: string, group: string): boolean {
  return `${name}.`.startsWith(`${group}.`);
}

function parseNumber(text: string, name: string): number {
  const value = Number(text);
  if (text.trim() !== "" && !Number.isNaN(value)) return value;
  refuse("wrong-argument", `${name} is ${JSON.stringify(text)}, which is not a number.`, `Write it as in ${name}=2.`);
}

function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    refuse("wrong-argument", `${name} is ${text}, which is not JSON.`, `Write it as in '${name}=[1,2,3]'.`);
  }
}

/** Where the default is a string, so is the text. */
function parseConstant(text: string, fallback: string, name: string): unknown {
  return typeof JSON.parse(fallback) === "string" ? text : parseJson(text, name);
}

/** Nested JSON lists give both the shape and the elements. */
function parseArray(text: string, input: ArraySignature, name: string): { data: Samples; shape: number[] } {
  const shape: number[] = [];
  let level = [parseJson(text, name)];
  for (let first = level[0]; Array.isArray(first); first = level[0]) {
    const { length } = first;
    if (!level.every((row) => Array.isArray(row) && row.length === length)) {
      refuse("wrong-shape", `The rows of ${name} differ in length.`, "Make them all equally long.");
    }
    shape.push(length);
    level = level.flat();
  }
  const { Storage, min, max } = ELEMENTS[input.element];
  const isElement = (value: unknown): value is number =>
    isRealElement(input.element) ? typeof value === "number" : isWholeBetween(value, min, max);
  if (level.every(isElement)) return { data: new Storage(level), shape };
  refuse("wrong-element-type", `${name} holds a value that is no ${input.element}.`, "Give numbers of that type.");
}
