import { times } from "../../base/collections.ts";
import type { Expr } from "../../ir/expr.ts";
import { BLOCK_BYTES } from "./capabilities.ts";
import { binary, choose, compare, like, llvm, shuffled } from "./nodes.ts";
import { align, type Vector } from "./vector.ts";

/** Each byte of `indices` picks one of `table`, by permuting registers. */
export function lookUp(table: Vector, indices: Vector): Vector {
  const { capacity, target } = indices;
  const {
    registers: [picks],
    order,
  } = align([indices], capacity);
  const permute = target.intrinsics["permute.b8"];
  // The lanes past the table's end repeat its last, since junk would spoil what it is combined with.
  const parts = (bytes: number, step: number): readonly Expr[] =>
    table
      .with(times(step * Math.ceil(table.length / step), (at) => table.lanes[Math.min(at, table.length - 1)]))
      .registers(bytes);
  if (permute)
    return indices.heldIn(
      picks.map((pick) => byWholeRegisters(permute, parts(capacity, 2 * capacity), pick)),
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

/** One instruction picks from two registers of 64 bytes. */
function byWholeRegisters(name: string, parts: readonly Expr[], pick: Expr): Expr {
  const from = (pair: number): Expr => llvm(`@llvm.${name}`, pick, parts[2 * pair], pick, parts[2 * pair + 1]);
  return parts.length > 2 ? choose(isNegative(pick), from(1), from(0)) : from(0);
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
