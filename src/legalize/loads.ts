import type { Capabilities } from "../base/capabilities.ts";
import { ELEMENTS } from "../base/elements.ts";
import { load } from "../ir/build.ts";
import type { Load } from "../ir/expr.ts";
import { planLookup, type Readable } from "./lookups.ts";
import { bitsType, fitsSigned, machine } from "./machine.ts";
import type { Plan } from "./plan.ts";

export function planLoad(node: Load, target: Capabilities, readable: Readable): Plan {
  const { element, run, type, args } = node;
  const bits = 8 * ELEMENTS[element].bytes;
  const build: Plan["build"] = (values) => {
    const loaded = load(values, element, type === "int" ? bitsType(bits) : type, run);
    const isShort = type === "int" && node.lanes === 1 && bits < 32;
    return isShort ? machine(ELEMENTS[element].min < 0 ? "extend_s" : "extend_u", "b32", loaded) : loaded;
  };
  const offsetBits = args[2] && fitsSigned(args[2].range, 32) ? 32 : target.addressBits;
  const widths = [0, target.addressBits, offsetBits, target.addressBits];
  return planLookup(node, target, readable) ?? { operands: args, bits: 0, widths, widens: false, build };
}
