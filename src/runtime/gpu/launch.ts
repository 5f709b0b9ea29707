import { roundUp } from "../../base/arithmetic.ts";
import type { FormulaId } from "../../base/gpu-formulas.ts";
import type { Launch } from "../../base/gpu-plan.ts";
import { type Field, type KernelSignature, WORD_BYTES } from "../../base/gpu-signature.ts";
import type { DeviceFacts, Dispatch, Window } from "./driver.ts";
import { refuseSize } from "./gpu.ts";
import { type Box, extentsOf, splitGrid } from "./split.ts";

/** A whole buffer, a texture, or nothing for a sampler. */
export type Binding = Window | { readonly texture: unknown } | undefined;

type Evaluate = (id: FormulaId) => number;

/** The dispatches that together do one launch, within the device's limits. */
export function dispatchesOf(
  launch: Launch,
  signature: KernelSignature,
  bindings: readonly Binding[],
  { bindingBytes, bindingAlignment, groups }: DeviceFacts,
  evaluate: Evaluate,
  evaluatorFor: (box: Box) => Evaluate,
): Pick<Dispatch<unknown, unknown, unknown>, "arguments" | "bound" | "groups">[] {
  const isTooLong = (binding: Binding): binding is Window => lengthOf(binding) > bindingBytes;

  function narrowed(box: Box): readonly Binding[] {
    if (!bindings.some(isTooLong)) return bindings;
    const evaluateInBox = evaluatorFor(box);
    return bindings.map((binding, resource) => {
      const window = launch.windows?.[resource];
      if (!window || !isTooLong(binding)) return binding;
      const byteAt = (id: FormulaId): number =>
        Math.max(0, Math.min(evaluateInBox(id) * WORD_BYTES, binding.bytes - WORD_BYTES));
      const [first, last] = window.map(byteAt);
      const offset = first - (first % bindingAlignment);
      return { buffer: binding.buffer, offset, bytes: Math.max(first, last) + WORD_BYTES - offset };
    });
  }

  const excess = (box: Box): number =>
    narrowed(box).reduce((total, binding) => total + Math.max(0, lengthOf(binding) - bindingBytes), 0);
  const boxes =
    splitGrid(launch.grid.map(evaluate), groups, excess) ??
    refuseSize(`one workgroup to reach across ${Math.max(...bindings.map(lengthOf))} bytes`, `${bindingBytes} bytes`);

  return boxes.map((box) => {
    const bound = narrowed(box);
    const valueIn = (field: Field): number => {
      if (field.kind === "argument") return evaluate(launch.arguments[field.index]);
      return field.kind === "firstGroup"
        ? box.first[field.axis]
        : (bound[field.resource] as Window).offset / WORD_BYTES;
    };
    return {
      arguments: pack(signature.fields, valueIn),
      bound: bound.map((binding) => (binding && "texture" in binding ? binding.texture : binding)),
      groups: extentsOf(box),
    };
  });
}

function lengthOf(binding: Binding): number {
  return binding && "bytes" in binding ? binding.bytes : 0;
}

/** A uniform block is a whole number of 16-byte vectors. */
function pack(fields: readonly Field[], valueIn: (field: Field) => number): Uint8Array {
  const block = new DataView(new ArrayBuffer(roundUp(fields.length * WORD_BYTES, 16)));
  for (const field of fields)
    block[field.type === "f32" ? "setFloat32" : "setInt32"](field.offset, valueIn(field), true);
  return new Uint8Array(block.buffer);
}
