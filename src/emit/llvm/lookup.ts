import { times } from "../../base/collections.ts";
import type { Expr } from "../../ir/expr.ts";
import { BLOCK_BYTES } from "./capabilities.ts";
import { binary, bitcast, choose, compare, like, llvm, shuffled } from "./nodes.ts";
import { align, type Vector } from "./vector.ts";

/** Each lane of `indices` picks one of `table`, by permuting registers. `pages` says from which pair of them. */
export function lookUp(table: Vector, indices: Vector, pages?: Vector): Vector {
  const { capacity, target } = table;
  const {
    registers: [picks, pairs],
    order,
  } = align(pages ? [indices, pages] : [indices], capacity);
  const permute = target.intrinsics[`permute.${table.type}`];
  // The lanes past the table's end repeat its last, since junk would spoil what it is combined with.
  const parts = (count: number, step: number): readonly Expr[] =>
    table
      .with(times(step * Math.ceil(table.length / step), (at) => table.lanes[Math.min(at, table.length - 1)]))
      .registers(count);
  if (permute)
    return indices.heldIn(
      picks.map((pick, at) => byWholeRegisters(permute, parts(capacity, 2 * capacity), pick, pairs?.[at])),
      order,
    );
  const blocks = parts(BLOCK_BYTES, BLOCK_BYTES).map((block) =>
    shuffled(
      block,
      undefined,
      times(capacity, (at) => at % BLOCK_BYTES),
    ),
  );
  const name = target.intrinsics["lookup.b8"] as string;
  return indices.heldIn(
    picks.map((pick) => (name.startsWith("x86") ? byDifferences : byZeroing)(name, blocks, pick)),
    order,
  );
}

const isNegative = (bytes: Expr): Expr => compare("icmp slt", bytes, like(bytes, 0));

/** One instruction picks from two registers. Each replaces the indices of its own page's lanes, and leaves the rest. */
function byWholeRegisters(name: string, parts: readonly Expr[], pick: Expr, page?: Expr): Expr {
  const { type } = parts[0];
  return times(parts.length / 2, (pair) => pair).reduce(
    (sofar, pair) => {
      const value = llvm(`@llvm.${name}`, parts[0], parts[2 * pair], bitcast(sofar, pick.type), parts[2 * pair + 1]);
      return page ? choose(compare("icmp eq", page, like(page, pair)), value, sofar) : value;
    },
    bitcast(pick, type),
  );
}

/** Where an index past the block gives 0, the blocks' results simply join. */
function byZeroing(name: string, blocks: readonly Expr[], pick: Expr): Expr {
  return blocks
    .map((block, index) => llvm(`@llvm.${name}`, pick, block, binary("sub", pick, like(pick, index * BLOCK_BYTES))))
    .reduce((a, b) => binary("or", a, b));
}

/**
 * Where only a negative index gives 0, an index also picks from the blocks before its own. So each block holds its
 * difference from the one before, and the picks cancel. That reaches 128 bytes, and the top bit chooses between two such.
 */
function byDifferences(name: string, blocks: readonly Expr[], pick: Expr): Expr {
  const reach = 128 / BLOCK_BYTES;
  if (blocks.length > reach) {
    const within = binary("and", pick, like(pick, 127));
    const [low, high] = [blocks.slice(0, reach), blocks.slice(reach)].map((half) => byDifferences(name, half, within));
    return choose(isNegative(pick), high, low);
  }
  return blocks
    .map((block, index) => {
      const difference = index === 0 ? block : binary("xor", block, blocks[index - 1]);
      return llvm(`@llvm.${name}`, pick, difference, binary("sub", pick, like(pick, index * BLOCK_BYTES)));
    })
    .reduce((a, b) => binary("xor", a, b));
}
