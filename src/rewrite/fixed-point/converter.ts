import { getOrInsert } from "../../base/collections.ts";
import { abs, call, mul, reduce, sub, toInt, toReal, withArgs } from "../../ir/build.ts";
import type { Call, Expr, Pick, Reduce } from "../../ir/expr.ts";
import type { Func, Stage } from "../../ir/graph.ts";
import { magnitude } from "../../ir/range.ts";
import { extractStage } from "../../ir/stages.ts";
import { readsMemory } from "../../ir/traverse.ts";
import { exactly, type Fixed, MOST_I16, narrowed, product, rounded, withOffset } from "./fixed.ts";
import { type Form, FormCollector, formOfAtom, isBounded } from "./forms.ts";
import { fixSums, type Operands, type Want } from "./sums.ts";
import { isPerPixel, isSide } from "./variation.ts";

/** How a real becomes fixed point once its atoms have. */
interface Recipe {
  readonly inputs: readonly Input[];
  /** Whether it adds no error of its own, and so leaves its whole allowance to its atoms. */
  readonly isExact?: boolean;
  build(want: Want): Fixed;
}

interface Input {
  readonly form: Form;
  /** The stage that the form belongs to. */
  readonly stage: Stage;
  /** How many times larger the form's error is by the time it reaches the result. */
  readonly leverage: number;
  /** How many of the form's values the result adds up. */
  readonly count?: number;
}

const MOST_SUMMED_TERMS = 2 ** 12;
/** Values of equal weight leave room for up to this many of them to be added first. Each doubling costs a bit. */
const MOST_ADDED_FIRST = 4;

const countOf = ({ args: [from, to] }: Reduce): number => Math.max(sub(to, from).range.max, 1);
const casesOf = ({ op, args }: Expr): readonly Expr[] => (op === "select" || op === "mux" ? args.slice(1) : args);

function hasRecipe(node: Expr): boolean {
  if (node.op === "call") return node.stage.kind === "func";
  if (node.op !== "pick")
    return ["min", "max", "abs", "select", "mux", "mul"].includes(node.op) && casesOf(node).every(isBounded);
  const [tuple] = node.args;
  if (tuple.op !== "reduce" || !isBounded(tuple.args[2 + node.component])) return false;
  if (tuple.reducer === "add") return countOf(tuple) <= MOST_SUMMED_TERMS;
  return sub(tuple.args[1], tuple.args[0]).range.min > 0;
}

/**
 * Turns bounded reals into integers. The allowance for error is shared out from the results towards the inputs, and
 * values are then built the other way, each with a bound on its error. Only those bounds are trusted.
 */
export class Converter {
  readonly #nameFor: (wanted: string) => string;
  readonly #collectors = new Map<Stage, FormCollector>();
  readonly #recipes = new Map<Expr, Recipe>();
  readonly #wants = new Map<Expr, Want>();
  /** How many roundings lie in a row on the way to a value. */
  readonly #depths = new Map<Expr, number>();
  readonly #fixed = new Map<Expr, Fixed>();
  readonly #stages = new Map<Stage, Func>();
  readonly #quantized = new Map<Expr, Expr>();

  constructor(nameFor: (wanted: string) => string) {
    this.#nameFor = nameFor;
  }

  /** Gives whole numbers for some reals of each stage, which aim to lie within `allowance` of them. */
  convert(reals: ReadonlyMap<Stage, readonly Expr[]>, allowance: number): Map<Stage, Fixed[]> {
    const roots = new Map([...reals].map(([stage, values]) => [stage, this.#inputsOf(values, stage)]));
    const order = this.#discover([...roots.values()].flat());
    for (const node of order) {
      const { inputs, isExact } = this.#recipes.get(node) as Recipe;
      this.#depths.set(node, this.#depthOf(inputs) + (isExact ? 0 : 1));
    }
    // The last rounding takes a half.
    for (const inputs of roots.values()) this.#share({ inputs }, { allowance: allowance - 0.5, limit: MOST_I16 });
    for (const node of order.toReversed())
      this.#share(this.#recipes.get(node) as Recipe, this.#wants.get(node) as Want);
    for (const node of order)
      this.#fixed.set(node, (this.#recipes.get(node) as Recipe).build(this.#wants.get(node) as Want));
    const request = { allowance, limit: MOST_I16, next: "rounding" } as const;
    return new Map(
      [...roots].map(([stage, inputs]) => [
        stage,
        fixSums(formsOf(inputs), request, this.#operandsIn(stage), (sums) => sums.map(rounded)),
      ]),
    );
  }

  /** Finds a recipe for every atom, and lists the atoms with each after its own. */
  #discover(roots: readonly Input[]): Expr[] {
    const pending = [...roots];
    for (const { form, stage } of pending) {
      for (const atom of realAtomsOf(form)) {
        if (this.#recipes.has(atom)) continue;
        const recipe = this.#recipeFor(atom, stage);
        this.#recipes.set(atom, recipe);
        pending.push(...recipe.inputs);
      }
    }
    // A call is younger than its stage's values, as any node is than its operands.
    return [...this.#recipes.keys()].sort((a, b) => a.id - b.id);
  }

  #depthOf(inputs: readonly Input[]): number {
    const atoms = formsOf(inputs).flatMap(realAtomsOf);
    return atoms.reduce((deepest, atom) => Math.max(deepest, this.#depths.get(atom) as number), 0);
  }

  /** Most of an allowance goes to the atoms: the narrow values near the inputs have the most to gain from it. */
  #share({ inputs, isExact }: Omit<Recipe, "build">, want: Want): void {
    const passed = want.allowance * (isExact ? 1 : 1 - 0.5 / (this.#depthOf(inputs) + 1));
    for (const { form, leverage, count = 1 } of inputs) {
      const terms = form.terms.filter(({ atom }) => atom.type !== "int");
      const sizes = terms.map(({ weight, gain }) => Math.abs(weight.value) * (gain ? magnitude(gain.range) : 1));
      const allowance = passed / leverage / sizes.reduce((sum, size) => sum + size, 0);
      const equals = new Map<number, number>();
      for (const size of sizes) equals.set(size, (equals.get(size) ?? 0) + 1);
      for (const [index, { atom }] of terms.entries()) {
        const addedFirst = Math.min(equals.get(sizes[index]) as number, MOST_ADDED_FIRST);
        const limit = Math.max(Math.floor((isExact ? want.limit : MOST_I16) / count / addedFirst), 1);
        const earlier = this.#wants.get(atom) ?? { allowance, limit };
        this.#wants.set(atom, {
          allowance: Math.min(allowance, earlier.allowance),
          limit: Math.min(limit, earlier.limit),
        });
      }
    }
  }

  #collectorOf(stage: Stage): FormCollector {
    return getOrInsert(this.#collectors, stage, () => new FormCollector(stage, hasRecipe));
  }

  #inputsOf(reals: readonly Expr[], stage: Stage): Input[] {
    return reals.map((real) => ({ form: this.#collectorOf(stage).formOf(real), stage, leverage: 1 }));
  }

  #operandsIn(stage: Stage): Operands {
    return { fixedOf: (atom) => this.#fixedOf(atom), quantize: (real, factor) => this.#quantize(real, factor, stage) };
  }

  #fixedOf(atom: Expr): Fixed {
    return atom.type === "int" ? exactly(atom) : (this.#fixed.get(atom) as Fixed);
  }

  /** What is the same along some side of the image becomes a stage, so that it need not be scaled at each pixel. */
  #quantize(real: Expr, factor: number, stage: Stage): Expr {
    const isCostly = isPerPixel(real, stage);
    const scaled = mul(isCostly ? real : toReal("f64", real), factor);
    const whole = toInt(scaled, Math.floor(scaled.range.min), Math.ceil(scaled.range.max));
    const isTable = !isCostly && (whole.free.some(isSide) || (whole.free.length > 0 && readsMemory(whole)));
    if (!isTable) return whole;
    const extract = (): Expr => extractStage(this.#nameFor(`${stage.name}.weights`), whole.free, [whole])[0];
    return getOrInsert(this.#quantized, whole, extract);
  }

  #recipeFor(node: Expr, stage: Stage): Recipe {
    const [collector, operands] = [this.#collectorOf(stage), this.#operandsIn(stage)];
    const joint = (inputs: Input[], combine: (sums: Fixed[]) => Fixed, next?: "origin"): Recipe => ({
      inputs,
      build: (want) =>
        fixSums(formsOf(inputs), { ...want, next }, operands, (sums) => [settled(combine(sums), want)])[0],
    });
    if (collector.isSum(node) || !hasRecipe(node))
      return joint([{ form: collector.formOf(node, true), stage, leverage: 1 }], ([sum]) => sum);
    if (node.op === "call") return this.#callRecipe(node);
    if (node.op === "pick") return this.#reductionRecipe(node, stage);
    const inputs = this.#inputsOf(casesOf(node), stage);
    if (node.op === "mul") return productRecipe(node, inputs, operands);
    if (node.op !== "abs") return joint(inputs, (sums) => choice(node, sums));
    const folded = (sum: Fixed): Fixed => ({ ...sum, value: abs(sum.value) });
    return joint(inputs, ([sum]) => folded(withOffset(sum, 0)), "origin");
  }

  #callRecipe({ stage, component, args }: Call): Recipe {
    const real = stage.values[component];
    const build = (): Fixed => {
      const converted = stage.values.filter((value) => this.#fixed.has(value));
      const stored = converted.map((value) => settled(this.#fixedOf(value), this.#wants.get(value) as Want));
      const twin = getOrInsert(this.#stages, stage, (): Func => {
        const [name, values] = [this.#nameFor(`${stage.name}.fixed`), stored.map(({ value }) => value)];
        return { kind: "func", name, site: stage.site, variables: stage.variables, values };
      });
      const place = converted.indexOf(real);
      return { ...stored[place], value: call(twin, place, args) };
    };
    return { inputs: [{ form: formOfAtom(real), stage, leverage: 1 }], isExact: true, build };
  }

  #reductionRecipe({ args, component }: Pick, stage: Stage): Recipe {
    const tuple = args[0] as Reduce;
    const [from, to, ...reals] = tuple.args;
    const { min: fewest, max: most } = sub(to, from).range;
    const count = tuple.reducer === "add" ? countOf(tuple) : 1;
    // An offset adds up to a constant only if the number of terms is one.
    const isSteady = tuple.reducer !== "add" || (fewest === most && most > 0);
    const build = (want: Want): Fixed => {
      const converted = reals.filter((real) => this.#fixed.has(real));
      const terms = converted.map((real) => (isSteady ? this.#fixedOf(real) : withOffset(this.#fixedOf(real), 0)));
      const values = terms.map(({ value }) => value);
      const place = converted.indexOf(reals[component]);
      const { scale, offset, error } = terms[place];
      const value = reduce(tuple.reducer, tuple.variable, from, to, values)[place];
      return settled({ value, scale, offset: offset * count, error: error * count }, want);
    };
    return { inputs: [{ form: formOfAtom(reals[component]), stage, leverage: count, count }], isExact: true, build };
  }
}

const formsOf = (inputs: readonly Input[]): Form[] => inputs.map(({ form }) => form);

const realAtomsOf = ({ terms }: Form): Expr[] => terms.map(({ atom }) => atom).filter(({ type }) => type !== "int");

/** Within the limit, if the allowance lets it be. */
function settled(fixed: Fixed, { allowance, limit }: Want): Fixed {
  const short = narrowed(fixed, limit);
  return short.error <= allowance ? short : fixed;
}

/** `min`, `max`, `select` or `mux`, none of which strays further than its worst case does. */
function choice(node: Expr, sums: readonly Fixed[]): Fixed {
  const { scale, offset } = sums.find(({ value }) => value.op !== "const") ?? sums[0];
  const cases = sums.map((sum) => withOffset(sum, offset));
  const value = withArgs(node, [...node.args.slice(0, -cases.length), ...cases.map((each) => each.value)]);
  return { value, scale, offset, error: Math.max(...cases.map(({ error }) => error)) };
}

function productRecipe({ args }: Expr, factors: readonly Input[], operands: Operands): Recipe {
  // Each factor has a third of the allowance, and so has the rounding of their product.
  const inputs = factors.map((input, place) => ({ ...input, leverage: 3 * magnitude(args[1 - place].range) }));
  const build = ({ allowance }: Want): Fixed => {
    const [a, b] = inputs.map(({ form, leverage }) => {
      const request = { allowance: allowance / leverage, limit: MOST_I16, next: "origin" } as const;
      return fixSums([form], request, operands, ([sum]) => [withOffset(sum, 0)])[0];
    });
    return product(a, b, allowance);
  };
  return { inputs, build };
}
