"use calotype";
import { array, f32, f64, i8, i16, i32, image, pipeline, scalar, toImage, u8, u16, u32 } from "calotype";

/** Every program takes all of these. `wild` and `wildDouble` hold NaN, infinities, ties and huge values. */
const INPUTS = {
  grey: image(u8),
  rgb: image(u8, 3),
  tiny: image(i8),
  word: image(u16),
  short: image(i16),
  int: image(i32),
  uint: image(u32),
  real: image(f32),
  wild: image(f32),
  wildDouble: image(f64),
  lut: array(u8, ["n"]),
  zero: scalar(i32, 0),
  three: scalar(i32, 3),
  gain: scalar(f32, 1.75),
};

/** A pipeline whose body also gets the images' `width` and `height`, and `out`, which makes an image of that size. */
export function program(body, moreInputs = {}) {
  return pipeline({ ...INPUTS, ...moreInputs }, (inputs) => {
    const { width, height } = inputs.grey;
    const out = (type, define, channels) =>
      toImage(type, channels ? [width, height, channels] : [width, height], define);
    return body({ ...inputs, width, height, out });
  });
}

/** A program with one `f64` output for each function of `(x, y)` that `body` gives. */
export function formulas(body, moreInputs) {
  return program((inputs) => body(inputs).map((define) => inputs.out(f64, define)), moreInputs);
}
