import type { Capabilities } from "../base/capabilities.ts";
import { times } from "../base/collections.ts";
import { ELEMENTS } from "../base/elements.ts";
import { add, shuffle } from "../ir/build.ts";
import { block, mapChildren, type Statement, type Store } from "../ir/statement.ts";
import { uses } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";

/**
 * Values are computed as stores need them. Where wide stores share their work, as the rows of a register tile do,
 * each stores its first register before any stores its second, so that less waits in registers.
 */
export function storeByRegisters(statement: Statement, target: Capabilities): Statement {
  const stores = statement.kind === "block" ? statement.statements : [];
  if (stores.length < 2 || !stores.every((each): each is Store => each.kind === "store"))
    return mapChildren(statement, (child) => storeByRegisters(child, target));
  const { lanes } = stores[0].value;
  const piece = target.vectorBytes / Math.min(...stores.map(({ element }) => ELEMENTS[element].bytes));
  const addresses = new Set(stores.map(({ address }) => address));
  const isPlain = ({ value }: Store): boolean =>
    value.lanes === lanes && value.op !== "shuffle" && ![...addresses].some((address) => uses(value, address));
  if (lanes <= piece || lanes % piece !== 0 || !stores.every(isPlain)) return statement;
  const pieces = times(lanes / piece, (index) =>
    stores.map((store) => ({
      ...store,
      index: simplify(add(store.index, index * piece)),
      value: shuffle(
        [store.value],
        times(piece, (lane) => index * piece + lane),
      ),
    })),
  );
  return block(pieces.flat());
}
