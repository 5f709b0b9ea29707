import { ELEMENTS, type Element } from "../../src/base/elements.ts";
import { canonicalInteger, type Scalar } from "../../src/base/meaning.ts";
import { LOWEST_ADDRESS, MAX_PAGES } from "../../src/base/wasm-abi.ts";
import { WASM } from "../../src/emit/wasm/capabilities.ts";
import { emitModule } from "../../src/emit/wasm/module.ts";
import { broadcast, int, load, variable } from "../../src/ir/build.ts";
import type { Expr, Variable } from "../../src/ir/expr.ts";
import { between, narrowestElement } from "../../src/ir/range.ts";
import { NOTHING, serialLoop } from "../../src/ir/statement.ts";
import { substitute } from "../../src/ir/traverse.ts";
import { isReal } from "../../src/ir/types.ts";
import { legalize } from "../../src/legalize/legalize.ts";

const COLUMN_BYTES = 2 ** 20;
const memory = new WebAssembly.Memory({ initial: 96, maximum: MAX_PAGES, shared: true });
const env = { memory, allocate() {}, release() {}, parallel() {} };

const elementOf = ({ type, range }: Expr): Element => (isReal(type) ? type : narrowestElement(range));

/** Runs `formula` in WebAssembly, `lanes` at a time, where each of `inputs` takes the values in its column. */
export function runFormula(
  formula: Expr,
  inputs: readonly Variable[],
  columns: readonly ArrayLike<Scalar>[],
  lanes: number,
): Scalar[] {
  const { length } = columns[0];
  const nodes = [...inputs, formula];
  const addresses = nodes.map(({ range }) => variable("column", "address", range));
  const index = variable("index", "int", between(0, length));
  const loads = inputs.map((each, at) => load([addresses[at], index], elementOf(each), each.type, lanes));
  const value = broadcast(substitute(formula, inputs, loads), lanes);
  const store = {
    kind: "store",
    address: addresses[inputs.length],
    element: elementOf(formula),
    index,
    value,
  } as const;
  const main = legalize(serialLoop(index, int(0), int(length), store, lanes), WASM);
  const sources = new Map(addresses.map((each, at) => [each, { of: (at * COLUMN_BYTES) / 8 }]));
  const bytes = emitModule({ measure: NOTHING, main, addresses: sources });

  const views = nodes.map(
    (node, at) => new ELEMENTS[elementOf(node)].Storage(memory.buffer, LOWEST_ADDRESS + at * COLUMN_BYTES, length),
  );
  for (const [at, column] of columns.entries()) {
    views[at].set(elementOf(inputs[at]) === "i64" ? Array.from(column, BigInt) : column);
  }
  new WebAssembly.Instance(new WebAssembly.Module(bytes), { env }).exports.main(LOWEST_ADDRESS);
  const results = views[inputs.length];
  return elementOf(formula) === "i64" ? Array.from(results, canonicalInteger) : [...results];
}
