/** Walks a plan for one call. */
import { bug, CalotypeError } from "../../base/errors.ts";
import { type FormulaInputs, formulaEvaluator } from "../../base/gpu-formulas.ts";
import type { Launch } from "../../base/gpu-plan.ts";
import type { KernelTiming } from "../engine.ts";
import type { Gpu } from "./gpu.ts";
import type { Input } from "./inputs.ts";
import { dispatchesOf } from "./launch.ts";
import { type LoadedPlan, memoriesOf } from "./loaded-plan.ts";
import { Memories } from "./memories.ts";
import type { DeviceRows } from "./rows.ts";

/**
 * Says what becomes of an output, by giving any commands that read it. The function that it returns is called once
 * they have run and the call has succeeded, and tells whether it keeps the buffer.
 */
export type Delivery = (output: DeviceRows) => () => "kept" | undefined;

export interface DeviceCall {
  readonly scalars: readonly number[];
  readonly inputs: readonly Input[];
  /** For each output's buffer. */
  readonly deliveries: readonly Delivery[];
  readonly isTimed: boolean;
}

export async function execute(gpu: Gpu, loaded: LoadedPlan, call: DeviceCall): Promise<KernelTiming[]> {
  const [{ driver, facts }, { plan }, { scalars, inputs, isTimed }] = [gpu, loaded, call];
  const kernels = await loaded.ready();
  const readBack = new Map<number, ArrayBufferView>();
  const known: FormulaInputs = {
    scalars,
    bytesOf: (index) => readBack.get(index) ?? bug(`memory ${index} was not read`),
  };
  const evaluate = formulaEvaluator(plan.formulas, known);
  const memories = new Memories(gpu, loaded, inputs, evaluate);
  const timings: { kernel: string; milliseconds: number }[] = [];
  /** For each timed dispatch that is unfinished, the entry of its launch. */
  const clocks: typeof timings = [];

  async function finish(): Promise<void> {
    const waiting = clocks.splice(0);
    for (const [index, milliseconds] of (await driver.finish()).entries()) waiting[index].milliseconds += milliseconds;
  }

  function launch(step: Launch): void {
    const { signature } = plan.kernels[step.kernel];
    const bindings = signature.resources.map(({ kind }, resource) => {
      const index = step.memories[resource];
      if (index === undefined) return undefined;
      return kind === "texture" ? { texture: memories.texture(index) } : memories.buffer(index);
    });
    const timing = { kernel: signature.name, milliseconds: 0 };
    timings.push(timing);
    const evaluatorFor = (box: FormulaInputs["box"]) => formulaEvaluator(plan.formulas, { ...known, box });
    for (const dispatch of dispatchesOf(step, signature, bindings, facts, evaluate, evaluatorFor)) {
      driver.dispatch({ ...dispatch, kernel: kernels[step.kernel], isTimed });
      if (isTimed) clocks.push(timing);
    }
  }

  async function runSteps(): Promise<void> {
    for (const [position, step] of plan.steps.entries()) {
      if (step.kind === "launch") launch(step);
      else if (step.kind === "copy") {
        const from = { buffer: memories.buffer(step.from).buffer, offset: evaluate(step.fromByte) };
        const to = { buffer: memories.buffer(step.to).buffer, offset: evaluate(step.toByte) };
        if (evaluate(step.bytes) > 0) driver.copy(from, to, evaluate(step.bytes));
      } else {
        const { buffer, bytes } = memories.buffer(step.memory);
        const contents = new Uint8Array(bytes);
        driver.read(buffer, 0, contents);
        readBack.set(step.memory, contents);
        if (plan.steps[position + 1]?.kind !== "read") await finish();
      }
      for (const index of memoriesOf(step)) {
        const { kind } = plan.memories[index];
        if (loaded.lastUses[index] === position && kind !== "output" && kind !== "table") memories.release(index);
      }
    }
  }

  try {
    const completions = new Map<number, ReturnType<Delivery>>();
    try {
      await runSteps();
      const status = evaluate(plan.status);
      if (status !== 0) throw new CalotypeError(plan.faults[status - 1] ?? bug(`a plan ended with status ${status}`));
      for (const [index, memory] of plan.memories.entries()) {
        if (memory.kind === "output")
          completions.set(index, call.deliveries[memory.number - inputs.length](memories.output(index)));
      }
    } finally {
      await finish();
    }
    for (const [index, complete] of completions) if (complete() === "kept") memories.surrender(index);
    for (const [index, { kind }] of plan.memories.entries()) {
      const table = kind === "table" ? memories.surrender(index) : undefined;
      if (table !== undefined) loaded.tables.set(index, table);
    }
    return timings;
  } finally {
    for (const index of plan.memories.keys()) memories.release(index);
  }
}
