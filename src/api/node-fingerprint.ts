import { createHash } from "node:crypto";
import { getOrInsert } from "../base/collections.ts";
import type { TracedPipeline } from "../language/trace-pipeline.ts";

/** What a node records of this process and of its users, as opposed to its meaning. */
const INCIDENTAL: ReadonlySet<string> = new Set([
  "id",
  "free",
  "kinds",
  "simplest",
  "linear",
  "isClosed",
  "tag",
  "numbers",
  "users",
  "even",
  "odd",
]);

/** A hash of everything in a traced pipeline, which is the same in every process. */
export function fingerprintOf(traced: TracedPipeline): string {
  const hash = createHash("sha256");
  const numbers = new Map<object, number>([[traced, 0]]);
  const spell = (value: unknown): string => {
    if (typeof value === "object" && value !== null) return `#${getOrInsert(numbers, value, () => numbers.size)}`;
    return typeof value === "string" ? JSON.stringify(value) : Object.is(value, -0) ? "-0" : String(value);
  };
  let text = "";
  for (const object of numbers.keys()) {
    if (ArrayBuffer.isView(object)) {
      text += `${object.constructor.name} ${object.byteLength}\n`;
      hash.update(new Uint8Array(object.buffer, object.byteOffset, object.byteLength));
      continue;
    }
    const fields = object as Readonly<Record<string, unknown>>;
    // An operation's range follows from its operands.
    const isDerived = Array.isArray(fields.args) && fields.args.length > 0;
    for (const key in fields) {
      if (fields[key] === undefined || INCIDENTAL.has(key) || (isDerived && key === "range")) continue;
      text += `${key}=${spell(fields[key])},`;
    }
    text += "\n";
  }
  return hash.update(text).digest("hex");
}
