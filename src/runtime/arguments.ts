import { ELEMENTS, isRealElement } from "../base/elements.ts";
import type { InputTree, ScalarSignature, Signature } from "../base/signature.ts";
import { arrayReader } from "./array-argument.ts";
import { type Fields, isList, isObject, refuseKind } from "./checks.ts";
import { frameReader } from "./frame-argument.ts";
import { imageReader } from "./image-argument.ts";
import type { FlatArguments, Reader } from "./reader.ts";
import { describe, refuse } from "./refusals.ts";

/** Walks the signature once, so that a call costs only its checks. */
export function argumentFlattener(signature: Signature): (args: unknown) => FlatArguments {
  const read = readerOf(signature.inputs, "");
  return (args) => {
    const flat: FlatArguments = {
      scalars: new Array<number>(signature.scalarCount).fill(0),
      inputs: new Array(signature.inputBufferCount),
      sources: [],
    };
    read(args, flat);
    return flat;
  };
}

function readerOf(input: InputTree, path: string): Reader {
  const name = path || "The argument";
  switch (input.kind) {
    case "scalar":
      return scalarReader(input, name);
    case "image":
      return imageReader(input, name);
    case "array":
      return arrayReader(input, name);
    case "frame":
      return frameReader(input, name);
    case "constant":
      // The choice of this program has already taken account of it.
      return () => undefined;
    case "list":
      return listReader(
        input.items.map((item, index) => readerOf(item, `${path}[${index}]`)),
        name,
      );
    case "record":
      return recordReader(
        new Map(input.fields.map(([key, field]) => [key, readerOf(field, path ? `${path}.${key}` : key)])),
        name,
      );
  }
}

/** A group may be left out if all that it holds has defaults. */
function listReader(items: readonly Reader[], path: string): Reader {
  return (value, flat) => {
    if (value !== undefined && !(isList(value) && value.length === items.length)) {
      refuseKind(value, path, `an array of ${items.length}`);
    }
    for (let index = 0; index < items.length; index++) items[index](value?.[index], flat);
  };
}

const NO_FIELDS: Fields = Object.create(null);

function recordReader(readers: ReadonlyMap<string, Reader>, path: string): Reader {
  const shape = `{ ${[...readers.keys()].join(", ")} }`;
  const fields = [...readers].map(([key, read]) => ({ key, read, inherited: (Object.prototype as Fields)[key] }));
  return (value = NO_FIELDS, flat) => {
    if (!isObject(value) || isList(value)) refuseKind(value, path, shape);
    // A misspelt name would otherwise leave its input at the default, unnoticed.
    for (const key in value) {
      if (!readers.has(key))
        refuse("unknown-argument", `${path} has no input named ${describe(key)}.`, `Pass ${shape}.`);
    }
    for (const { key, read, inherited } of fields) {
      const field = value[key];
      read(field === inherited ? undefined : field, flat);
    }
  };
}

function scalarReader(input: ScalarSignature, path: string): Reader {
  const { element, slot, fallback } = input;
  const isReal = isRealElement(element);
  const min = Math.max(input.min ?? -Infinity, ELEMENTS[element].min);
  const max = Math.min(input.max ?? Infinity, ELEMENTS[element].max);
  const isUnlimited = isReal && input.min === undefined && input.max === undefined;
  const expected = isUnlimited ? "a number" : `a ${isReal ? "" : "whole "}number from ${min} to ${max}`;
  return (value = fallback, { scalars }) => {
    if (typeof value !== "number") refuseKind(value, path, expected);
    const isValid = isUnlimited || (value >= min && value <= max && (isReal || Number.isInteger(value)));
    if (!isValid) refuse("bad-scalar", `${path} is ${value}.`, `Pass ${expected}.`);
    // Adding 0 turns -0, which no integer is, into 0.
    scalars[slot] = isReal ? value : value + 0;
  };
}
