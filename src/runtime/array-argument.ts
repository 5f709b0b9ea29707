import { ELEMENTS, type PublicElement, type Samples } from "../base/elements.ts";
import { MAX_ELEMENTS } from "../base/limits.ts";
import type { ArraySignature } from "../base/signature.ts";
import {
  checkElementCount,
  checkExtent,
  checkSamples,
  isList,
  isObject,
  isWholeBetween,
  refuseKind,
  refuseLength,
  sliceOf,
} from "./checks.ts";
import type { Reader } from "./reader.ts";
import { describe, refuse } from "./refusals.ts";

export function arrayReader(input: ArraySignature, path: string): Reader {
  const declared = `[${input.shape.map((extent) => (typeof extent === "number" ? extent : extent.name)).join(", ")}]`;
  const refuseShape = (shape: unknown, remedy: string): never =>
    refuse("wrong-shape", `${path}.shape is ${describe(shape)}, but the pipeline declares ${declared}.`, remedy);

  function readShape(shape: unknown, scalars: number[]): number[] {
    if (!isList(shape) || shape.length !== input.shape.length) {
      return refuseShape(shape, `Pass an array of rank ${input.shape.length}.`);
    }
    return input.shape.map((due, axis) => {
      const extent = checkExtent(shape[axis], path, "extent");
      if (typeof due === "number") {
        if (extent !== due) refuseShape(shape, `Axis ${axis} must be ${due} long.`);
      } else {
        scalars[due.slot] ||= extent;
        if (extent !== scalars[due.slot]) {
          refuseShape(shape, `Extents of one name must match, and ${due.name} is ${scalars[due.slot]} elsewhere.`);
        }
      }
      return extent;
    });
  }

  return (value, flat) => {
    if (!isObject(value)) refuseKind(value, path, "an array, as { data, shape }");
    const data = checkSamples(value.data, input.element, path);
    const shape = readShape(value.shape, flat.scalars);
    const length = checkElementCount(productOf(shape), path);
    if (value.strides === undefined) {
      if (data.length !== length) refuseLength(data, path, `the shape ${describe(shape)} has ${length}`);
      flat.inputs[input.buffer] = data;
      flat.sources.push(data);
      return;
    }
    const strides = checkStrides(value.strides, shape.length, path);
    const span = shape.reduce((last, extent, axis) => last + (extent - 1) * strides[axis], 1);
    if (data.length < span) refuseLength(data, path, `its shape and strides reach ${span}`);
    const source = sliceOf(data, 0, span);
    flat.inputs[input.buffer] = isRowMajor(shape, strides) ? source : densify(source, input.element, shape, strides);
    flat.sources.push(source);
  };
}

export function productOf(extents: readonly number[]): number {
  return extents.reduce((product, extent) => product * extent, 1);
}

export function isRowMajor(shape: readonly number[], strides: ArrayLike<unknown>): boolean {
  return shape.every((extent, axis) => extent === 1 || strides[axis] === productOf(shape.slice(axis + 1)));
}

function checkStrides(value: unknown, rank: number, path: string): number[] {
  const strides = isList(value) && value.length === rank ? Array.from(value) : undefined;
  if (strides?.every((stride) => isWholeBetween(stride, 0, MAX_ELEMENTS - 1))) return strides;
  refuse(
    "bad-stride",
    `${path}.strides is ${describe(value)}.`,
    `Give the elements per step along each of the ${rank} axes, as whole numbers from 0 up.`,
  );
}

function densify(source: Samples, element: PublicElement, shape: number[], strides: number[]): Samples {
  const dense = new ELEMENTS[element].Storage(productOf(shape));
  let written = 0;
  const copyAxis = (axis: number, start: number): void => {
    const [extent, stride] = [shape[axis], strides[axis]];
    if (axis === shape.length - 1) {
      for (let index = 0; index < extent; index++) dense[written + index] = source[start + index * stride];
      written += extent;
    } else {
      for (let index = 0; index < extent; index++) copyAxis(axis + 1, start + index * stride);
    }
  };
  copyAxis(0, 0);
  return dense;
}
