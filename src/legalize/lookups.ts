import { nextPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { times, unique } from "../base/collections.ts";
import { ELEMENTS } from "../base/elements.ts";
import { add, div, instruction, int, load, shuffle } from "../ir/build.ts";
import type { Expr, Load } from "../ir/expr.ts";
import { assemble } from "../lower/lanes.ts";
import { fromLinear, linearOf, partition } from "../simplify/linear.ts";
import { simplify } from "../simplify/simplify.ts";
import { bitsType } from "./machine.ts";
import type { Plan } from "./plan.ts";

// A gather from a little memory, all of which is safe to read, is a load of that memory and a permute.

/** How many elements each outside buffer holds. Any other address is scratch, which has margins. */
export type Lengths = ReadonlyMap<Expr, Expr>;

export interface Readable {
  readonly lengths: Lengths;
  /** Gathers that a test has shown to stay within one permute's reach from their index, and that within the buffer. */
  readonly windows: ReadonlySet<Expr>;
}

/** What one register's worth of a gather's lanes picks from: `size` elements at each of `starts`, end to end. */
interface Table {
  readonly starts: readonly Expr[];
  readonly size: number;
  readonly picks: Expr;
  /** Where each lane's piece starts in the table, if it has several. */
  readonly pieces?: readonly number[];
  /** Whether it holds each pick's whole run. Otherwise each place of a run has a table that starts further on. */
  readonly hasRoom: boolean;
}

/** Permutes that reach no further than this work on blocks, and need no pages. */
const BLOCK_REACH = 16;

export function planLookup(node: Load, target: Capabilities, readable: Readable): Plan | undefined {
  const { args, element, type, run } = node;
  const [address, , offsets] = args;
  const { permutes, vectorBytes } = target;
  const { bytes } = ELEMENTS[element];
  if (!permutes || !offsets || offsets.lanes === 1 || bytes > permutes.widest) return undefined;
  // Where each place of a run fills registers by itself, it has a table of its own. Otherwise runs stay together.
  const isApart = offsets.lanes * bytes >= vectorBytes && !readable.windows.has(node);
  const [together, shifts] = isApart ? [1, run] : [nextPowerOfTwo(run), 1];
  const spread = (picks: Expr): Expr => {
    const lanes = picks.lanes * together;
    const places = constants(times(lanes, (lane) => Math.min(lane % together, run - 1)));
    return together === 1
      ? picks
      : add(
          shuffle(
            [picks],
            times(lanes, (lane) => Math.floor(lane / together)),
          ),
          places,
        );
  };
  const tables = readable.windows.has(node)
    ? [{ starts: [args[1]], size: permutes.reach / bytes, picks: offsets, hasRoom: true }]
    : tablesOf(node, isApart, vectorBytes / bytes);
  // One permute costs about as much as a lane or two of a gather.
  const lanes = Math.min(offsets.lanes, vectorBytes / bytes / together);
  const longest = Math.min(permutes.tableBytes, Math.max(permutes.reach / 2, 16) * lanes);
  const length = readable.windows.has(node) ? undefined : readable.lengths.get(address);
  const isFit = ({ starts, size, hasRoom }: Table): boolean =>
    size > 1 &&
    starts.length * size * bytes <= longest &&
    starts.every(
      ({ range }) => !length || (range.min >= 0 && range.max + size + (hasRoom ? 0 : run - 1) <= length.range.min),
    );
  if (!tables.every(isFit)) return undefined;

  const laneType = type === "int" ? bitsType(8 * bytes) : type;
  const pageSize = permutes.reach > BLOCK_REACH ? permutes.reach / bytes : Infinity;
  const parts = tables.flatMap(({ starts, size, picks, pieces, hasRoom }) =>
    times(shifts, (shift) => {
      const own = hasRoom && shift > 0 ? add(picks, shift) : spread(picks);
      const pages =
        starts.length * size > pageSize
          ? [pageOf(own, size <= pageSize && together === 1 ? pieces : undefined, pageSize)]
          : [];
      return {
        size,
        starts: hasRoom ? starts : starts.map((start) => simplify(add(start, shift))),
        indices: [own, ...pages],
      };
    }),
  );
  const build: Plan["build"] = ([base, ...rest]) => {
    const values = parts.map(({ size, starts, indices }) => {
      const pieces = rest.splice(0, starts.length).map((start) => load([base, start], element, laneType, size));
      const table = shuffle(
        pieces,
        times(pieces.length * size, (lane) => lane),
      );
      return instruction("lookup", laneType, [table, ...rest.splice(0, indices.length)], [], indices[0].lanes);
    });
    const each = offsets.lanes / tables.length;
    return assemble(
      times(node.lanes, (lane) => {
        const [point, place] = [Math.floor(lane / run), lane % run];
        const part = Math.floor(point / each) * shifts + (isApart ? place : 0);
        return [values[part], (point % each) * together + (isApart ? 0 : place)];
      }),
    );
  };
  return {
    operands: [address, ...parts.flatMap(({ starts, indices }) => [...starts, ...indices])],
    widths: [
      0,
      ...parts.flatMap(({ starts, indices }) => [
        ...starts.map(() => target.addressBits),
        ...indices.map(() => 8 * bytes),
      ]),
    ],
    bits: 0,
    widens: false,
    build,
  };
}

/**
 * Lanes may start from a few fixed places, as pixels do from the cells of a coarser grid. Each register then has a
 * table of just its own lanes' places.
 */
function tablesOf({ args: [, index, offsets], run }: Load, isApart: boolean, capacity: number): Table[] {
  const [fixed, rest] = partition(linearOf(offsets), ([atom]) => constantLanesOf(atom) !== undefined);
  const isSplit = fixed.terms.length > 0 && offsets.lanes % capacity === 0 && fromLinear(rest).lanes > 1;
  const moving = isSplit ? fromLinear(rest) : offsets;
  const { min, max } = moving.range;
  const hasRoom = !isApart || nextPowerOfTwo(max - min + 1) >= max - min + run;
  const [size, picks] = [max - min + (hasRoom ? run : 1), min === 0 ? moving : simplify(add(moving, -min))];
  if (!isSplit) return [{ starts: [add(index, min)], size, picks, hasRoom }];
  const padded = nextPowerOfTwo(size);
  const columns = fixed.terms.map(([atom, factor]) => (constantLanesOf(atom) as number[]).map((each) => each * factor));
  return times(offsets.lanes / capacity, (register) => {
    const lanes = times(capacity, (lane) => register * capacity + lane);
    const places = lanes.map((lane) => columns.reduce((total, column) => total + column[lane % column.length], 0));
    const starts = unique(places);
    const pieces = places.map((place) => starts.indexOf(place) * padded);
    return {
      starts: starts.map((start) => add(index, start + min)),
      size: padded,
      picks: add(shuffle([picks], lanes), constants(pieces)),
      pieces,
      hasRoom,
    };
  });
}

function pageOf(picks: Expr, pieces: readonly number[] | undefined, pageSize: number): Expr {
  return pieces ? constants(pieces.map((start) => Math.floor(start / pageSize))) : div(picks, pageSize);
}

function constants(values: readonly number[]): Expr {
  return assemble(values.map((value) => [int(value), 0]));
}

function constantLanesOf(node: Expr): number[] | undefined {
  if (node.op === "const") return [node.value];
  if (node.op !== "shuffle") return undefined;
  const sources = node.args.map(constantLanesOf);
  const lanes = sources.flat() as number[];
  return sources.includes(undefined) ? undefined : node.pattern.map((lane) => lanes[lane]);
}
