import { compile } from "calotype";
import gaussian from "../../examples/gaussian.ts";
import mandelbrot from "../../examples/mandelbrot.ts";

export async function blur(src) {
  const run = await compile(gaussian);
  return { target: run.target, results: [await run({ src }), run.sync({ src })] };
}

/** Tells whether a task that was queued before a long call got to run during it. */
export async function longCall(args) {
  const run = await compile(mandelbrot);
  run.sync(args);
  let wasFree = false;
  setTimeout(() => {
    wasFree = true;
  });
  const result = await run(args);
  return { wasFree, result };
}

export const refusalOf = (target) => compile(gaussian, { target }).catch(({ code, message }) => ({ code, message }));
