import { nextPowerOfTwo } from "../../base/arithmetic.ts";
import { getOrInsert, times, unique } from "../../base/collections.ts";
import type { Constant, Expr } from "../../ir/expr.ts";
import { isReal, type Type } from "../../ir/types.ts";
import { bitsType } from "../../legalize/machine.ts";
import { BLOCK_BYTES, type NativeTarget } from "./capabilities.ts";
import { advance, bitcast, bytesOf, extract, insert, literal, loadAt, shuffled, splat, zeros } from "./nodes.ts";

// Builds one register from lanes that lie anywhere. LLVM is good at shuffling two registers, and poor at more.

/** The elements from `low` up to `high`, counted from some address, that are known to lie inside their buffer. */
export interface Extent {
  low: number;
  high: number;
  /** Whether to load whole registers from `low` on, past the end if need be, and shift the taps out of those. */
  readonly isOnGrid?: boolean;
}

/** Element `index` of a register or scalar, or of the memory at an address if `extent` is given. */
export interface Lane {
  readonly base: Expr;
  readonly index: number;
  readonly extent?: Extent;
}

/** A lane that is left out may hold junk. */
export type Lanes = readonly (Lane | undefined)[];

/** A scalar load and an insertion can fetch this many bytes. */
const WORD_BYTES = 8;
const LINE_BYTES = 64;

export function scalarOf({ base, index, extent }: Lane, type: Type): Expr {
  return extent ? loadAt(advance(base, type, index), { type, lanes: 1 }) : extract(base, index);
}

export function isUniform(lanes: Lanes): boolean {
  const first = lanes.find(Boolean) as Lane;
  return lanes.every((lane) => !lane || (lane.base === first.base && lane.index === first.index));
}

/** Whether the lanes lie side by side and in order, in one register or in memory. */
export function isContiguous(lanes: Lanes): boolean {
  const [first] = lanes;
  return lanes.every((lane, at) => !lane || (lane.base === first?.base && lane.index === first.index + at));
}

export function registerOf(type: Type, lanes: Lanes, target: NativeTarget): Expr {
  const first = lanes.find(Boolean);
  if (!first) return zeros({ type, lanes: lanes.length });
  if (isUniform(lanes)) return splat(scalarOf(first, type), lanes.length);
  if (first.extent && isContiguous(lanes) && first.index + lanes.length <= first.extent.high) {
    return loadRun(type, first, lanes.length, target);
  }
  const size = bytesOf(type);
  const sources = unique(lanes.flatMap((lane) => (lane && lane.base.op !== "const" ? [lane.base] : [])));
  const areRegisters = sources.every(({ lanes: count }) => count > 1);
  if (areRegisters && (sources.length <= 2 || type === "bool")) return merge(type, lanes);
  if (isColumnOfBlocks(lanes, size)) return column(type, lanes as readonly Lane[]);
  const isFree = size >= target.freelyShuffled || type === "bool";
  const perBlock = isFree ? target.vectorBytes / size : BLOCK_BYTES / size;
  const blocks = times(Math.ceil(lanes.length / perBlock), (block) =>
    intoRegisters(type, lanes.slice(block * perBlock, (block + 1) * perBlock), perBlock),
  );
  return merge(type, blocks.length === 1 ? blocks[0] : sideBySide(type, blocks));
}

/** Where a register fills a cache line, a load off the line's start costs two. Taps then share aligned loads, and shift. */
function loadRun(type: Type, { base, index, extent }: Lane, count: number, target: NativeTarget): Expr {
  const from = (start: number): Expr => loadAt(advance(base, type, start), { type, lanes: count });
  const { low, isOnGrid } = extent as Extent;
  const skew = (index - low) % count;
  const size = bytesOf(type);
  const shifts = isOnGrid && count * size === LINE_BYTES && size >= target.freelyShuffled;
  if (skew === 0 || !shifts) return from(index);
  return shuffled(
    from(index - skew),
    from(index - skew + count),
    times(count, (lane) => lane + skew),
  );
}

/** Whether each lane is the same word of a block of its own in memory, as the channels of gathered pixels are. */
function isColumnOfBlocks(lanes: Lanes, size: number): boolean {
  const { extent, index } = lanes[0] ?? {};
  const isBlock = size === 4 && extent !== undefined && (extent.high - extent.low) * size === BLOCK_BYTES;
  return isBlock && lanes.length % 4 === 0 && lanes.every((lane) => lane?.extent === extent && lane.index === index);
}

/** Transposes four blocks at a time. The four columns share their loads and half of their shuffles. */
function column(type: Type, lanes: readonly Lane[]): Expr {
  const [count, { low }] = [lanes.length, lanes[0].extent as Extent];
  const word = lanes[0].index - low;
  const rows = times(4, (row) => {
    const blocks = times(count / 4, (block) =>
      loadAt(advance(lanes[4 * block + row].base, type, low), { type, lanes: 4 }),
    );
    return merge(
      type,
      blocks.flatMap((base) => times(4, (index) => ({ base, index }))),
    );
  });
  const inBlocks = (picks: readonly number[]): number[] => times(count, (at) => at - (at % 4) + picks[at % 4]);
  const [half, pair] = [word & 2, 2 * (word & 1)];
  const [top, bottom] = [0, 2].map((row) =>
    shuffled(rows[row], rows[row + 1], inBlocks([half, count + half, half + 1, count + half + 1])),
  );
  return shuffled(top, bottom, inBlocks([pair, pair + 1, count + pair, count + pair + 1]));
}

/** Combines lanes of registers and constants, two sources at a time. */
function merge(type: Type, lanes: Lanes): Expr {
  const fixed = lanes.map((lane) => (lane?.base.op === "const" ? (lane.base as Constant) : undefined));
  const constants = fixed.some(Boolean) ? literal(type, fixed) : undefined;
  let placed = lanes.map((lane, index) => (constants && fixed[index] ? { base: constants, index } : lane));
  for (;;) {
    const sources = unique(placed.flatMap((lane) => (lane ? [lane.base] : [])));
    const pairs = times(Math.ceil(sources.length / 2), (pair) => {
      const [a, b] = sources.slice(2 * pair);
      const pickOf = (lane?: Lane): number | undefined =>
        lane && (lane.base === a ? lane.index : lane.base === b ? a.lanes + lane.index : undefined);
      return shuffled(a, b, placed.map(pickOf));
    });
    if (pairs.length === 1) return pairs[0];
    placed = placed.map((lane, index) => lane && { base: pairs[sources.indexOf(lane.base) >> 1], index });
  }
}

/** Joins the blocks' first sources into one register, and their second into another, so that no lane leaves its block. */
function sideBySide(type: Type, blocks: readonly Lanes[]): Lanes {
  const perBlock = blocks[0].length;
  const sources = blocks.map((): Lane[] => []);
  const places = blocks.map((lanes, block) =>
    lanes.map((lane) => {
      if (!lane || lane.base.op === "const") return undefined;
      const start = lane.index - (lane.index % perBlock);
      const known = sources[block].findIndex(({ base, index }) => base === lane.base && index === start);
      return known >= 0 ? known : sources[block].push({ base: lane.base, index: start }) - 1;
    }),
  );
  const joined = times(Math.max(...sources.map(({ length }) => length)), (rank) =>
    merge(
      type,
      sources.flatMap(({ [rank]: source }) =>
        times(perBlock, (at) =>
          source && at < source.base.lanes ? { ...source, index: source.index + at } : undefined,
        ),
      ),
    ),
  );
  return blocks.flatMap((lanes, block) =>
    lanes.map((lane, at) => {
      const rank = places[block][at];
      return lane && rank !== undefined
        ? { base: joined[rank], index: block * perBlock + (lane.index % perBlock) }
        : lane;
    }),
  );
}

/** Consecutive elements of memory that one load fetches, or one scalar. */
interface Window extends Lane {
  readonly length: number;
}

/** Loads the lanes that lie in memory, and inserts short windows and scalars, into registers of `capacity` lanes. */
function intoRegisters(type: Type, lanes: Lanes, capacity: number): Lanes {
  const size = bytesOf(type);
  const windows = windowsOf(lanes, size, capacity);
  const registers: Expr[] = [];
  const places = new Map<Window, { register: number; start: number }>();
  let [open, filled] = [0, capacity];
  for (const window of unique(lanes.flatMap((lane) => (lane && windows.get(lane)) ?? []))) {
    const { base, index, length } = window;
    if (length * size > WORD_BYTES) {
      const loaded = loadAt(advance(base, type, index), { type, lanes: length });
      places.set(window, { register: registers.push(loaded) - 1, start: 0 });
      continue;
    }
    filled = Math.ceil(filled / length) * length;
    if (filled >= capacity) [open, filled] = [registers.push(zeros({ type, lanes: capacity })) - 1, 0];
    const word =
      length === 1
        ? scalarOf(window, type)
        : loadAt(advance(base, type, index), { type: isReal(type) ? "f64" : bitsType(8 * size * length), lanes: 1 });
    registers[open] = insert(bitcast(registers[open], word.type), word, filled / length);
    places.set(window, { register: open, start: filled });
    filled += length;
  }
  return lanes.map((lane) => {
    const window = lane && windows.get(lane);
    const place = window && places.get(window);
    return place
      ? { base: bitcast(registers[place.register], type), index: place.start + lane.index - window.index }
      : lane;
  });
}

function windowsOf(lanes: Lanes, size: number, capacity: number): Map<Lane, Window> {
  const byBase = new Map<Expr, Lane[]>();
  for (const lane of lanes) {
    if (lane && lane.base.lanes === 1 && lane.base.op !== "const") getOrInsert(byBase, lane.base, () => []).push(lane);
  }
  const windows = new Map<Lane, Window>();
  for (const [base, group] of byBase) {
    // Gathers that share an address each bring their own extent, and what lies between those is safe to read too.
    const extents = group.flatMap((lane) => lane.extent ?? []);
    const extent = extents[0] && {
      ...extents[0],
      low: Math.min(...extents.map(({ low }) => low)),
      high: Math.max(...extents.map(({ high }) => high)),
    };
    const indices = group.map(({ index }) => index).sort((a, b) => a - b);
    const cover = (extent ? coverOf(indices, extent, size, capacity) : [{ index: 0, length: 1 }]).map((each) => ({
      ...each,
      base,
      extent,
    }));
    for (const lane of group) {
      windows.set(
        lane,
        cover.find(({ index, length }) => index <= lane.index && lane.index < index + length) as Window,
      );
    }
  }
  return windows;
}

/** As few loads as will do, none outside the extent. Where there is a choice, neighbouring reads get the same ones. */
function coverOf(
  indices: readonly number[],
  { low, high }: Extent,
  size: number,
  capacity: number,
): Pick<Window, "index" | "length">[] {
  const longest = Math.min(capacity, nextPowerOfTwo(high - low + 1) / 2);
  const wanted = nextPowerOfTwo(indices[indices.length - 1] - indices[0] + 1);
  const isShort = (high - low) * size <= WORD_BYTES && longest === high - low;
  const length = isShort ? longest : Math.min(longest, wanted);
  const onGrid = unique(indices.map((index) => index - ((index - low) % length)));
  const greedy: number[] = [];
  for (const index of indices) if (!(index < greedy[greedy.length - 1] + length)) greedy.push(index);
  return (onGrid.length <= greedy.length ? onGrid : greedy).map((start) => ({
    index: Math.min(start, high - length),
    length,
  }));
}
