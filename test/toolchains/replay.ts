/** Runs compiled cases on the machine under test, and prints a verdict for each. It holds no compiler. */
import { readFileSync, writeSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { deserialize } from "node:v8";
import { createNativeEngine } from "../../src/runtime/native/engine.ts";
import { Pool } from "../../src/runtime/native/pool.ts";
import { createRunner } from "../../src/runtime/runner.ts";
import { PROGRAM_RESULTS, runProgram } from "../llvm/linked-program.ts";

// Arrays come out of `deserialize` as views at any offset, which also tests that no alignment is assumed.
const { poolObject, linkedObjects, cases } = deserialize(readFileSync("cases.bin"));
const pool = new Pool(poolObject);

async function report(name, findFault) {
  const fault = await findFault().catch(String);
  writeSync(1, `${name}: ${fault ?? "right"}\n`);
}

function faultIn(actual, { expected, allowedError }) {
  if (actual.length !== expected.length) return `${actual.length} elements, not ${expected.length}`;
  const isRight = (value, at) =>
    allowedError > 0 ? Math.abs(value - actual[at]) <= allowedError : Object.is(value, actual[at]);
  const wrong = expected.findIndex((value, at) => !isRight(value, at));
  return wrong < 0 ? undefined : `element ${wrong} of ${actual.length} is ${actual[wrong]}, not ${expected[wrong]}`;
}

await report("the loader", async () => {
  const results = runProgram(...linkedObjects);
  return isDeepStrictEqual(results, PROGRAM_RESULTS) ? undefined : results.join();
});

for (const { name, signature, variants, calls } of cases) {
  await report(name, async () => {
    for (const [variant, fast] of Object.entries(variants)) {
      const run = createRunner(
        signature,
        createNativeEngine({ fast, general: () => variants.general }, pool, signature, 2),
      );
      for (const [index, call] of calls.entries()) {
        const fault = faultIn((await run(call.args)).data, call) ?? faultIn(run.sync(call.args).data, call);
        if (fault) return `call ${index} of the ${variant} variant: ${fault}`;
      }
    }
    return undefined;
  });
}
