import { expect, test } from "vitest";
import { times } from "../../src/base/collections.ts";
import { Encoder, encodeModule } from "../../src/emit/wasm/encoder.ts";
import { OPCODES } from "../../src/emit/wasm/opcodes.ts";
import { disassemble } from "./disassemble.ts";

/** The instructions of a function with this code, as wabt reads them. */
function read({ bytes: code }) {
  const only = { name: "f", exported: false, parameters: ["i32"], results: [], locals: [], code };
  const lines = disassemble(encodeModule([], [only])).filter((line) => /^ {4}/.test(line));
  return lines.map((line) => line.replace(/\(;.*?;\)|[()]/g, "").trim());
}

test("each opcode is the one that wabt knows by its name", () => {
  const names = [...OPCODES.keys()].filter((name) => name !== "else" && name !== "end");
  const found = names.map((name) => {
    const out = new Encoder();
    if (["block", "loop", "if"].includes(name)) out.open(name).op("end");
    // Zeros serve as any immediates, and the rest of them read as `unreachable`.
    else out.op(name, ...times(16, () => 0));
    return read(out)[0].split(" ")[0];
  });
  expect(found).toEqual(names);
  const branches = read(new Encoder().open("if").op("return").op("else").op("return").op("end"));
  expect(branches.map((line) => line.split(" ")[0])).toEqual(["if", "return", "else", "return", "end"]);
});

test("integers keep their values at each length of their encoding", () => {
  const powers = times(9, (index) => 2 ** (7 * index + 6));
  const values = [0, -1, -(2 ** 63), ...powers.flatMap((power) => [power - 1, power, -power, -power - 1])];
  const out = new Encoder();
  for (const value of values) out.constant("i64", value);
  expect(read(out)).toEqual(values.map((value) => `i64.const ${BigInt(value)}`));
});
