import { getOrInsert, times } from "../../base/collections.ts";
import type { Element } from "../../base/elements.ts";
import { bug } from "../../base/errors.ts";
import { perWordOf } from "../../base/gpu-signature.ts";
import { add, bitOr, div, int, load, mod, mul } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import {
  block,
  mapChildren,
  rewriteStatement,
  type Statement,
  type Store,
  statementsIn,
  storesIn,
} from "../../ir/statement.ts";
import { holding, rewriter } from "../../ir/traverse.ts";
import { divideLinear, fromLinear, linearOf } from "../../simplify/linear.ts";
import { simplify } from "../../simplify/simplify.ts";

// Elements of 8 and 16 bits lie packed in words. Neighbours share a load, and one invocation stores a whole word.

const hasLoad = holding("load");

/** The addresses of narrow elements that some store writes without the rest of its word. */
export function partlyStored(root: Statement): Set<Expr> {
  const addresses = new Set<Expr>();
  mapStoreRuns(root, (stores) => {
    for (const { parts } of wordsAmong(stores))
      if (!isWhole(parts)) addresses.add((parts.find(Boolean) as Store).address);
    return stores;
  });
  return addresses;
}

/** Gives each element a word of its own in the scratch that invocations do not store in whole words. */
export function widenPartlyStored(root: Statement): Statement {
  const partly = partlyStored(root);
  const addresses = new Set<Expr>(
    statementsIn(root).flatMap((each) => (each.kind === "allocate" && partly.has(each.address) ? each.address : [])),
  );
  const visit = (statement: Statement): Statement =>
    mapChildren(
      "address" in statement && addresses.has(statement.address) ? { ...statement, element: "i32" } : statement,
      visit,
    );
  const widen = rewriter(
    (node) => (node.op === "load" && addresses.has(node.args[0]) ? load(node.args, "i32", node.type) : node),
    hasLoad,
  );
  return addresses.size === 0 ? root : rewriteStatement(visit(root), widen);
}

/** `a[4 * i + 1]` becomes part 1 of word `i`, and four stores of bytes become one, except at the `narrow` addresses. */
export function packWords(root: Statement, narrow: ReadonlySet<Expr>): Statement {
  const packLoads = rewriter((node) => {
    if (node.op !== "load" || node.args.length > 2 || perWordOf(node.element) <= 1 || narrow.has(node.args[0]))
      return node;
    const { word, part } = placeOf(node.args[1], perWordOf(node.element));
    return load([node.args[0], word, part], node.element, node.type);
  }, hasLoad);
  const packed = mapStoreRuns(root, (stores) => {
    const isPacked = ({ address, element }: Store): boolean => perWordOf(element) > 1 && !narrow.has(address);
    const words = new Map<Store, Store>();
    for (const { word, parts } of wordsAmong(stores.filter(isPacked))) {
      if (!isWhole(parts)) return bug("an invocation stores part of a word");
      const size = 2 ** (32 / parts.length);
      const value = parts.map((part, index) => mul(mod(part.value, size), size ** index)).reduce(bitOr);
      words.set(parts[0], { ...parts[0], element: "u32", index: word, value: simplify(value) });
    }
    return stores.flatMap((store) => (isPacked(store) ? (words.get(store) ?? []) : store));
  });
  return rewriteStatement(packed, packLoads);
}

/** Whether a narrow load finds its place in its word only at run time. */
export function isUnaligned(index: Expr, element: Element): boolean {
  return perWordOf(element) > 1 && placeOf(index, perWordOf(element)).part.op !== "const";
}

/** Replaces each run of stores that nothing else comes between. */
export function mapStoreRuns(statement: Statement, replace: (stores: Store[]) => readonly Statement[]): Statement {
  const isRun = statementsIn(statement).every(
    (each) => each.kind === "store" || (each.kind === "block" && each.label === undefined),
  );
  return isRun ? block(replace(inOrder(statement))) : mapChildren(statement, (child) => mapStoreRuns(child, replace));
}

function inOrder(run: Statement): Store[] {
  return run.kind === "block" ? run.statements.flatMap(inOrder) : storesIn(run);
}

interface Word {
  readonly word: Expr;
  readonly parts: (Store | undefined)[];
}

const isWhole = (parts: Word["parts"]): parts is Store[] => parts.every((part) => part && !part.atomic);

function wordsAmong(stores: readonly Store[]): Word[] {
  const words = new Map<string, Word>();
  for (const store of stores.filter(({ element }) => perWordOf(element) > 1)) {
    const count = perWordOf(store.element);
    const { word, part } = placeOf(store.index, count);
    const key = [store.address.id, word.id, part.op === "const" ? "" : part.id].join();
    getOrInsert(words, key, () => ({ word, parts: times(count, () => undefined) })).parts[
      part.op === "const" ? part.value : 0
    ] = store;
  }
  return [...words.values()];
}

function placeOf(index: Expr, count: number): { word: Expr; part: Expr } {
  const { quotient, remainder } = divideLinear(linearOf(index), count);
  const rows = remainder.terms.map(([atom]) => exactQuotient(atom, count));
  const whole = remainder.terms.reduce(
    (total, [, factor], term) => (rows[term] ? add(total, mul(rows[term], factor)) : total),
    fromLinear(quotient),
  );
  const rest = fromLinear({ ...remainder, terms: remainder.terms.filter((_, term) => !rows[term]) });
  return { word: fromLinear(linearOf(add(whole, simplify(div(rest, count))))), part: simplify(mod(rest, count)) };
}

/** Finds the multiples that are no matter of coefficients. Above all, the rows of an image start on words. */
function exactQuotient(node: Expr, count: number): Expr | undefined {
  if (node.op === "param" && node.role === "stride") return div(node, count);
  const { quotient, remainder } = divideLinear(linearOf(node), count);
  if (remainder.terms.length === 0 && remainder.constant === 0)
    return quotient.terms.length > 0 ? fromLinear(quotient) : int(quotient.constant);
  if (node.op !== "mul") return undefined;
  const [a, b] = node.args.map((factor) => exactQuotient(factor, count));
  return b ? mul(node.args[0], b) : a && mul(a, node.args[1]);
}
