import type { Capabilities } from "../base/capabilities.ts";
import { ELEMENTS } from "../base/elements.ts";
import { add, instruction, load, sub } from "../ir/build.ts";
import type { Expr, Load } from "../ir/expr.ts";
import { bitsType, fitsSigned, machine } from "./machine.ts";
import type { Plan } from "./plan.ts";

/** The elements from 0 up that each outside buffer is sure to hold. Any other address is scratch, which has margins. */
export type LeastLengths = ReadonlyMap<Expr, number>;

/** One permute serves this many bytes of a table, and costs about as much as one lane of a gather. */
const TABLE_BYTES_PER_LANE = 16;

export function planLoad(node: Load, target: Capabilities, lengths: LeastLengths): Plan {
  const { element, run, type, args } = node;
  const bits = 8 * ELEMENTS[element].bytes;
  const build: Plan["build"] = (values) => {
    const loaded = load(values, element, type === "int" ? bitsType(bits) : type, run);
    const isShort = type === "int" && node.lanes === 1 && bits < 32;
    return isShort ? machine(ELEMENTS[element].min < 0 ? "extend_s" : "extend_u", "b32", loaded) : loaded;
  };
  const offsetBits = args[2] && fitsSigned(args[2].range, 32) ? 32 : target.addressBits;
  const widths = [0, target.addressBits, offsetBits, target.addressBits];
  return planLookup(node, target, lengths) ?? { operands: args, bits: 0, widths, widens: false, build };
}

/** A gather from a few bytes, all of which are safe to read, is a permute. */
function planLookup(node: Load, target: Capabilities, lengths: LeastLengths): Plan | undefined {
  const {
    args: [address, index, offsets],
    element,
    lanes,
    run,
  } = node;
  if (!offsets || lanes === 1 || run !== 1 || ELEMENTS[element].bytes !== 1) return undefined;
  const { min, max } = offsets.range;
  const [size, first, length] = [max - min + 1, add(index, min), lengths.get(address)];
  if (!(size > 1 && size <= Math.min(target.tableBytes ?? 0, TABLE_BYTES_PER_LANE * lanes))) return undefined;
  if (length !== undefined && (first.range.min < 0 || first.range.max + size > length)) return undefined;
  return {
    operands: [address, first, min === 0 ? offsets : sub(offsets, min)],
    bits: 0,
    widths: [0, target.addressBits, 8],
    widens: false,
    build: ([base, start, picks]) =>
      instruction("lookup", "b8", [load([base, start], element, "b8", size), picks], [], lanes),
  };
}
