import * as reference from "./reference.js";

const CAMERA = {
  matrix: [
    [430, -130, -44],
    [-60, 380, -64],
    [10, -140, 386],
  ],
};

function noise(type, length) {
  const peak = Math.min(type.max, 1100);
  return type.Storage.from({ length }, (_, index) => peak * (0.1 + 0.9 * (((index + 1) ** 2 * 0.6180339887) % 1)));
}

/** Arguments for an example's plain `inputs`: images of one size, arrays with these `extents`, and these `scalars`. */
export function exampleArguments(inputs, { width, height, extents, scalars }) {
  function argumentFor({ kind, type, channels = 1, shape, format }, value) {
    if (kind === "scalar") return value;
    if (kind === "image") return { data: noise(type, width * height * channels), width, height };
    if (kind === "frame") {
      const length = width * height + 2 * Math.ceil(width / 2) * Math.ceil(height / 2);
      return { data: noise(reference.u8, length), format, width, height };
    }
    const sizes = shape.map((extent) => extents[extent] ?? extent);
    const length = sizes.reduce((a, b) => a * b);
    return { data: noise(type, length), shape: sizes };
  }
  return reference.mapInputs(inputs, { ...scalars, camera: CAMERA }, argumentFor);
}
