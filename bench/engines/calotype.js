// The built package, on the example of the workload's name. The variant is the target, and with "+resident" after
// it, the arguments and the result stay on the GPU.
import "calotype/register";

export async function prepare({ name, args }, variant) {
  const [target, mode] = variant.split("+");
  const resident = mode === "resident";
  const { compile } = await import("calotype");
  const { default: pipeline } = await import(`../../examples/${name}.ts`);
  const given = resident ? await (await import("../gpu-copies.js")).residentArguments(args, target) : args;
  const start = performance.now();
  const call = await compile(pipeline, { target });
  let result;
  return {
    compileMs: performance.now() - start,
    async run() {
      result = await call(given, { into: result, resident });
    },
    data: async () => (resident ? await result.read() : result).data,
  };
}
