import { nextPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { getOrInsert } from "../base/collections.ts";
import { broadcast, eq, loop, parameter, pick, select, shuffle, variable, withArgs } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { isReal } from "../ir/types.ts";
import { planIdiom } from "./idioms.ts";
import { lowBits, planInteger, wrappingPlan } from "./integers.ts";
import { planLoad } from "./loads.ts";
import type { Readable } from "./lookups.ts";
import { bitsConstant, bitsFor, bitsOf, bitsType, fitsSigned, machine, narrowTo, signFor } from "./machine.ts";
import { type Demand, leastBits, type Plan } from "./plan.ts";
import { planFusion, planReal } from "./reals.ts";

export const ALL_BITS = 64;

/**
 * Gives each exact integer machine lanes, and turns every operator into machine operations.
 *
 * Demands flow from users to operands, so that a value is only as wide as its range and its users need. Then values
 * are built operands first, and one that comes from wide lanes and goes on into wide lanes stays wide in between.
 */
export class LaneChooser {
  readonly #target: Capabilities;
  readonly #readable: Readable;
  readonly #fusions: ReadonlyMap<Expr, Expr>;
  readonly #demands = new Map<Expr, Demand>();
  readonly #plans = new Map<Expr, Plan>();
  readonly #values = new Map<Expr, Expr>();

  constructor(target: Capabilities, readable: Readable, fusions: ReadonlyMap<Expr, Expr>) {
    this.#readable = readable;
    this.#fusions = fusions;
    this.#target = target;
  }

  /** Asks for the low `bits` bits of a root. Every root is asked for before any is taken. */
  want(root: Expr, bits: number, downstream: number): void {
    // Demands only rise, in a few steps, so a node is planned again a few times at most.
    const pending = [{ node: root, wanted: { bits, downstream } }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { node, wanted } = next;
      const earlier = this.#demands.get(node);
      const demand = node.type === "int" || node.type === "bool" ? raised(node, wanted, earlier) : NO_DEMAND;
      if (earlier && earlier.bits === demand.bits && earlier.downstream === demand.downstream) continue;
      const plan = this.#plan(node, demand);
      this.#demands.set(node, demand);
      this.#plans.set(node, plan);
      const passed = {
        bits: plan.operandBits ?? ALL_BITS,
        downstream: plan.widens ? Math.max(plan.bits, demand.downstream) : plan.bits,
      };
      plan.operands.forEach((operand, index) => {
        const width = plan.widths?.[index];
        pending.push({ node: operand, wanted: width ? { bits: width, downstream: width } : passed });
      });
    }
  }

  /** A root as machine operations. An integer comes in lanes of `bits`. */
  take(root: Expr, bits: number): Expr {
    // A gap says that the node beneath it has its operands' values.
    const pending: (Expr | undefined)[] = [root];
    while (pending.length > 0) {
      const node = pending.pop();
      if (!node) this.#build(pending.pop() as Expr);
      else if (!this.#values.has(node)) pending.push(node, undefined, ...(this.#plans.get(node) as Plan).operands);
    }
    return this.#fit(root, bits);
  }

  /** The machine variable for `original`, with lanes of at least `bits` if this is its first mention. */
  variableFor(original: Variable, bits = 0): Variable {
    return getOrInsert(this.#values, original, () => {
      const type = bitsType(Math.max(bits, bitsFor(original.range), leastBits(original, this.#target)));
      return original.type === "int" ? variable(original.name, type, undefined, original.lanes) : original;
    }) as Variable;
  }

  #build(node: Expr): void {
    const { operands, bits, widths, widens, build } = this.#plans.get(node) as Plan;
    const vectors = widens ? operands.filter(({ type, lanes }) => type === "int" && lanes > 1) : [];
    // Narrower lanes than fill one register save nothing.
    const upstream = Math.max(
      Math.min(...vectors.map((each) => bitsOf((this.#values.get(each) as Expr).type))),
      node.op === "shuffle" ? 0 : Math.min(nextPowerOfTwo((8 * this.#target.vectorBytes) / node.lanes + 1) / 2, 32),
    );
    const { downstream } = this.#demands.get(node) as Demand;
    const isExact = (each: Expr): boolean => bitsFor(each.range) <= (this.#demands.get(each) as Demand).bits;
    const width = vectors.length > 0 && operands.every(isExact) ? Math.max(bits, Math.min(upstream, downstream)) : bits;
    const values = operands.map((operand, index) => this.#fit(operand, widths?.[index] ?? width));
    const built = build(values, bitsType(width));
    // A vector may come to a constant, as when all its bits are shifted out.
    this.#values.set(node, built.lanes < node.lanes ? broadcast(built, node.lanes) : built);
  }

  #fit(node: Expr, bits: number): Expr {
    const value = this.#values.get(node) as Expr;
    if (node.type !== "int" || bits === 0) return value;
    if (node.op === "const") return bitsConstant(bits, node.value);
    const have = bitsOf(value.type);
    if (have === bits) return value;
    if (have < bits) return machine(node.range.min < 0 ? "extend_s" : "extend_u", bitsType(bits), value);
    // Where the value fits, saturating does no harm, and vector units are better at it than at dropping bits.
    const isExact = bitsFor(node.range) <= Math.min(bits, (this.#demands.get(node) as Demand).bits);
    const packs =
      node.lanes > 1 && isExact && have <= (this.#target.idioms.narrow_s ?? 0) && fitsSigned(node.range, have);
    return packs ? narrowTo(value, bits, signFor(node.range, bits)) : machine("truncate", bitsType(bits), value);
  }

  #plan(node: Expr, demand: Demand): Plan {
    const leaf = (create: () => Expr): Plan => ({ operands: [], bits: 0, widens: false, build: create });
    const { args, type } = node;
    switch (node.op) {
      case "const":
        return leaf(() => node);
      case "var":
        return leaf(() => this.variableFor(node));
      case "param": {
        const own = type === "int" ? bitsType(Math.max(bitsFor(node.range), this.#target.addressBits)) : type;
        return leaf(() => parameter(node.name, node.slot, node.role, own, node.range));
      }
      case "load":
        return planLoad(node, this.#target, this.#readable);
      case "shuffle": {
        const build: Plan["build"] = (values) => shuffle(values, node.pattern);
        return type === "int"
          ? lowBits(wrappingPlan(node, demand, args, build, leastBits(node, this.#target)))
          : { operands: args, bits: 0, widens: false, build };
      }
      case "loop":
        return { operands: args, bits: 0, widens: false, build: () => this.#buildLoop(node) };
      case "instruction":
        return { operands: args, bits: 0, widens: false, build: (values) => withArgs(node, values) };
      case "pick":
        return { operands: args, bits: 0, widens: false, build: ([tuple]) => pick(tuple, node.component) };
      case "mux": {
        const chain = args.slice(1).reduceRight((rest, each, index) => select(eq(args[0], index), each, rest));
        return lowBits(wrappingPlan(node, demand, [chain], ([value]) => value, leastBits(node, this.#target)));
      }
      default: {
        const product = this.#fusions.get(node);
        if (product) return planFusion(node, product);
        const onIntegers = args[args.length - 1].type === "int" && node.op !== "toInt" && !isReal(type);
        if (!onIntegers) return planReal(node, demand, this.#target);
        return planIdiom(node, demand, this.#target) ?? planInteger(node, demand, this.#target);
      }
    }
  }

  #buildLoop({ state: original, args }: Expr & { op: "loop" }): Expr {
    const state = original.map((each) => this.variableFor(each));
    const [initial, next] = [1, 1 + state.length].map((start) =>
      state.map(({ type }, index) => this.#fit(args[start + index], bitsOf(type))),
    );
    return loop(state, initial, this.#fit(args[0], 0), next)[0].args[0];
  }
}

const NO_DEMAND: Demand = { bits: ALL_BITS, downstream: 0 };

function raised(node: Expr, wanted: Demand, earlier: Demand | undefined): Demand {
  const bits =
    node.type === "int" ? Math.min(Math.max(wanted.bits, earlier?.bits ?? 0), bitsFor(node.range)) : ALL_BITS;
  return { bits, downstream: node.lanes > 1 ? Math.max(wanted.downstream, earlier?.downstream ?? 0) : 0 };
}
