import type { Capabilities } from "../base/capabilities.ts";
import { add, int, mul, sub, withArgs } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { contains } from "../ir/range.ts";
import { rewriteStatement, type Statement, statementsIn } from "../ir/statement.ts";
import { folder } from "../ir/traverse.ts";
import { countUses } from "./fusion.ts";
import { dotFor } from "./idioms.ts";
import { bitsFor } from "./machine.ts";

type Term = readonly [value: Expr, sign: number];

const isSum = ({ op, type, lanes }: Expr): boolean => (op === "add" || op === "sub") && type === "int" && lanes > 1;

/** `a×b + e − c×3` becomes `(a×b + c×−3) + e`, so that one dot product does each pair. */
export function pairProducts(body: Statement, target: Capabilities): Statement {
  const uses = countUses(statementsIn(body));
  const inner = new Set<Expr>();
  for (const node of uses.keys()) {
    if (isSum(node)) for (const arg of node.args) if (isSum(arg) && uses.get(arg) === 1) inner.add(arg);
  }
  const rewritten = new Map<Expr, Expr>();

  function termsOf(sum: Expr): Term[] {
    const terms: Term[] = [];
    const pending: Term[] = [[sum, 1]];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const [node, sign] = next;
      if (node !== sum && !inner.has(node)) terms.push([rewritten.get(node) as Expr, sign]);
      else pending.push([node.args[1], node.op === "sub" ? -sign : sign], [node.args[0], sign]);
    }
    return terms;
  }

  const rewrite = folder<Expr>(
    (node, args) => {
      const regrouped =
        isSum(node) && !inner.has(node) ? regroup(termsOf(node), bitsFor(node.range), target) : undefined;
      return regrouped && contains(node.range, regrouped.range) ? regrouped : withArgs(node, args);
    },
    undefined,
    rewritten,
  );
  return rewriteStatement(body, rewrite);
}

function regroup(terms: readonly Term[], bits: number, target: Capabilities): Expr | undefined {
  const pairs: Expr[] = [];
  const waiting: Term[] = [];
  // Plain terms come last, to pair only with a product that is left over.
  for (const term of terms.toSorted(([a], [b]) => Number(b.op === "mul") - Number(a.op === "mul"))) {
    const pairWith = (other: Term): Expr | undefined => {
      const [first, second] = [other, term].map(signed);
      const pair = first && second && add(first, second);
      return pair && dotFor(pair, bits, target) ? pair : undefined;
    };
    const partner = waiting.slice(-MOST_PARTNERS).find(pairWith);
    if (!partner) waiting.push(term);
    else pairs.push(pairWith(waiting.splice(waiting.indexOf(partner), 1)[0]) as Expr);
  }
  if (pairs.length === 0) return undefined;
  // A product that is left over pairs with nothing, so that its lanes come out in the others' order.
  const lone = waiting.findIndex(
    (term) => term[0].op === "mul" && signed(term) && dotFor(add(signed(term) as Expr, 0), bits, target),
  );
  if (lone >= 0 && bits === 32) pairs.push(add(signed(waiting.splice(lone, 1)[0]) as Expr, 0));
  return waiting.reduce(
    (total, [value, sign]) => (sign > 0 ? add : sub)(total, value),
    pairs.reduce((a, b) => add(a, b)),
  );
}

/** Keeps the search linear in a long sum. */
const MOST_PARTNERS = 8;

function signed([value, sign]: Term): Expr | undefined {
  if (sign > 0) return value;
  const [factor, scale] = value.op === "mul" ? value.args : [value, int(1)];
  return scale.op === "const" ? mul(factor, -scale.value) : undefined;
}
