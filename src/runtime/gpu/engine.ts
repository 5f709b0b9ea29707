import { getOrInsert } from "../../base/collections.ts";
import { formulaEvaluator } from "../../base/gpu-formulas.ts";
import type { GpuPlan } from "../../base/gpu-plan.ts";
import type { Signature } from "../../base/signature.ts";
import type { Call, KernelTiming } from "../engine.ts";
import { checkAttached } from "../turns.ts";
import { type Delivery, execute } from "./execute.ts";
import type { Gpu } from "./gpu.ts";
import { type Input, layOutInputs, strideSlotsOf } from "./inputs.ts";
import { LoadedPlan } from "./loaded-plan.ts";
import { bufferBytesOf } from "./memories.ts";

/** With `windows`, kernels can work on part of a buffer that is too long to bind. */
export type Planner = (variant: "fast" | "general", windows: boolean) => GpuPlan;

/** Gives each call of a pipeline to the plan that fits it. All but the first are built when a call needs them. */
export class GpuEngine {
  readonly gpu: Gpu;
  readonly #planner: Planner;
  readonly #strideSlots: ReadonlyMap<number, number>;
  readonly #plans = new Map<string, LoadedPlan>();

  private constructor(gpu: Gpu, signature: Signature, planner: Planner) {
    this.gpu = gpu;
    this.#planner = planner;
    this.#strideSlots = strideSlotsOf(signature.inputs);
  }

  static async create(gpu: Gpu, signature: Signature, planner: Planner): Promise<GpuEngine> {
    const engine = new GpuEngine(gpu, signature, planner);
    await engine.#load("fast", false).ready();
    return engine;
  }

  sizesOf({ scalars }: Call): number[] {
    const { formulas, sizes } = this.#load("fast", false).plan;
    return sizes.map(formulaEvaluator(formulas, { scalars }));
  }

  run(call: Call, deliveries: readonly Delivery[], isTimed: boolean): Promise<KernelTiming[]> {
    return this.gpu.inTurn(() => {
      checkAttached(call.inputs);
      const { inputs, scalars } = layOutInputs(call, this.#strideSlots);
      return execute(this.gpu, this.#planFor(scalars, inputs), { scalars, inputs, deliveries, isTimed });
    });
  }

  #planFor(scalars: readonly number[], inputs: readonly Input[]): LoadedPlan {
    const { formulas, fits } = this.#load("fast", false).plan;
    const variant = formulaEvaluator(formulas, { scalars })(fits) ? "fast" : "general";
    const { plan } = this.#load(variant, false);
    const evaluate = formulaEvaluator(plan.formulas, { scalars });
    const longest = Math.max(...plan.memories.map((memory) => bufferBytesOf(memory, inputs, evaluate)));
    return this.#load(variant, longest > this.gpu.facts.bindingBytes);
  }

  #load(...key: Parameters<Planner>): LoadedPlan {
    return getOrInsert(this.#plans, key.join(), () => new LoadedPlan(this.gpu, this.#planner(...key)));
  }
}
