// The built package, on the example of the workload's name. The variant is the target.
import "calotype/register";

export async function prepare({ name, args }, target) {
  const { compile } = await import("calotype");
  const { default: pipeline } = await import(`../../examples/${name}.ts`);
  const start = performance.now();
  const call = await compile(pipeline, { target });
  let result;
  return {
    compileMs: performance.now() - start,
    async run() {
      result = await call(args, result && { into: result });
    },
    data: () => result.data,
  };
}
