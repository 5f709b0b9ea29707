import type { Variant } from "../../base/call-block.ts";
import { getOrInsert } from "../../base/collections.ts";
import { formulaEvaluator } from "../../base/gpu-formulas.ts";
import type { GpuPlan } from "../../base/gpu-plan.ts";
import type { Signature } from "../../base/signature.ts";
import type { Call, KernelTiming } from "../engine.ts";
import { checkAttached } from "../turns.ts";
import { type Delivery, type DeviceCall, execute } from "./execute.ts";
import type { Gpu } from "./gpu.ts";
import { type Input, layOutInputs, narrowed, strideSlotsOf } from "./inputs.ts";
import { LoadedPlan } from "./loaded-plan.ts";
import { bufferBytesOf } from "./memories.ts";
import { reachesOf } from "./reach.ts";

// Finding out which part of an input is read takes a second plan, so it is done only for one that dwarfs the outputs.
const LEAST_CROPPED_BYTES = 2 ** 20;
const CROPPED_RATIO = 4;

/** With `windows`, kernels can work on part of a buffer that is too long to bind. */
export type Planner = (variant: Variant, windows: boolean) => GpuPlan;

/** Gives each call of a pipeline to the plan that fits it. All but the first are built when a call needs them. */
export class GpuEngine {
  readonly gpu: Gpu;
  readonly #planner: Planner;
  readonly #strideSlots: ReadonlyMap<number, number>;
  readonly #plans = new Map<string, GpuPlan>();
  readonly #loaded = new Map<GpuPlan, LoadedPlan>();

  private constructor(gpu: Gpu, signature: Signature, planner: Planner) {
    this.gpu = gpu;
    this.#planner = planner;
    this.#strideSlots = strideSlotsOf(signature.inputs);
  }

  static async create(gpu: Gpu, signature: Signature, planner: Planner): Promise<GpuEngine> {
    const engine = new GpuEngine(gpu, signature, planner);
    await engine.#load(engine.#plan("fast", false)).ready();
    return engine;
  }

  sizesOf({ scalars }: Call): number[] {
    const { formulas, sizes } = this.#plan("fast", false);
    return sizes.map(formulaEvaluator(formulas, { scalars }));
  }

  run(call: Call, deliveries: readonly Delivery[], isTimed: boolean): Promise<KernelTiming[]> {
    return this.gpu.inTurn(() => {
      checkAttached(call.inputs);
      const { inputs, scalars } = layOutInputs(call, this.#strideSlots);
      return execute(this.gpu, ...this.#choose({ scalars, inputs, deliveries, isTimed }));
    });
  }

  #choose(call: DeviceCall): [LoadedPlan, DeviceCall] {
    const { scalars, inputs } = call;
    const serves = (variant: Variant): boolean => {
      const { formulas, fits } = this.#plan(variant, false);
      return Boolean(formulaEvaluator(formulas, { scalars })(fits));
    };
    const variant = (["fast", "wide"] as const).find(serves) ?? "general";
    const plain = this.#plan(variant, false);
    const evaluate = formulaEvaluator(plain.formulas, { scalars });
    const lengths = plain.memories.map((memory) => bufferBytesOf(memory, inputs, evaluate));
    const loaded = this.#load(Math.max(...lengths) > this.gpu.facts.bindingBytes ? this.#plan(variant, true) : plain);

    const outputBytes = lengths.reduce(
      (total, bytes, at) => total + (plain.memories[at].kind === "output" ? bytes : 0),
      0,
    );
    const mayBeCropped = (input: Input): boolean =>
      "fill" in input && input.rows * input.rowBytes > Math.max(LEAST_CROPPED_BYTES, CROPPED_RATIO * outputBytes);
    if (!inputs.some(mayBeCropped)) return [loaded, call];
    const reaches = reachesOf(this.#plan(variant, true), scalars);
    return [loaded, { ...call, inputs: inputs.map((input, number) => narrowed(input, reaches.get(number))) }];
  }

  #plan(...key: Parameters<Planner>): GpuPlan {
    return getOrInsert(this.#plans, key.join(), () => this.#planner(...key));
  }

  #load(plan: GpuPlan): LoadedPlan {
    return getOrInsert(this.#loaded, plan, () => new LoadedPlan(this.gpu, plan));
  }
}
