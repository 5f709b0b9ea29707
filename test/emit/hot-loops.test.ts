import { expect, test } from "vitest";
import { compileToWasm } from "../../src/compiler/wasm.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { disassemble } from "./disassemble.ts";

/** The names of the instructions in each loop that holds no other. */
function innermostLoops(lines) {
  const loops = [];
  let open: { depth: number; names: string[] } | undefined;
  for (const line of lines) {
    const [, { length: depth }, name] = /^( *)([\w.]*)/.exec(line);
    if (name === "loop") open = { depth, names: [] };
    else if (name === "end" && depth === open?.depth) {
      loops.push(open.names);
      open = undefined;
    } else open?.names.push(name);
  }
  return loops;
}

/** A scalar that is loaded only to fill a vector does not count. */
const SCALAR_ACCESS = /\b[if](32|64)\.(load|store)\w*\b(?! \w+\.splat)|load\d+_lane/;

test.each([
  ["blur", ["i16x8.add", "i16x8.q15mulr_sat_s", "i8x16.narrow_i16x8_u"]],
  ["dilate", ["i8x16.max_u"]],
  ["median", ["i8x16.min_u", "i8x16.max_u"]],
  ["unsharp", ["f32x4.mul", "i8x16.narrow_i16x8_u"]],
  ["harris", ["f32x4.mul"]],
  ["matmul", ["f32x4.mul", "f32x4.add"]],
  ["nv12_to_rgba", ["i8x16.narrow_i16x8_u"]],
])("%s does %s in loops that load only whole vectors", async (name, wanted) => {
  const { graph, signature, tolerance } = tracePipeline((await import(`../../examples/${name}.ts`)).default);
  const { bytes } = compileToWasm(graph, signature, { reproducible: false, tolerance }).fast;
  const loops = innermostLoops(disassemble(bytes));
  const pure = loops.filter((names) => !SCALAR_ACCESS.test(names.join(" ")));
  expect([...new Set(pure.flat())]).toEqual(expect.arrayContaining(wanted));
});
