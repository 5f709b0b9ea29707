// OpenBLAS's sgemm, from conda-forge, on every core.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import koffi from "koffi";
import { cache } from "./toolbox.js";

const [ROW_MAJOR, PLAIN] = [101, 111];

export function prepare({ name, args: { a, b }, output }) {
  if (name !== "matmul") return undefined;
  // Some machines pin an older kernel through these, which OpenBLAS reads as it loads.
  delete process.env.OPENBLAS_CORETYPE;
  delete process.env.OPENBLAS_L2_SIZE;
  const blas = koffi.load(join(cache, "conda", "lib", "libopenblas.so.0"));
  const kernel = blas.func("const char *openblas_get_corename()")();
  if (
    readFileSync("/proc/cpuinfo", "utf8").includes("avx512vl") &&
    !/SkylakeX|Cooperlake|SapphireRapids/i.test(kernel)
  ) {
    throw new Error(`OpenBLAS chose its ${kernel} kernel on a processor with AVX-512`);
  }
  const sgemm = blas.func(
    "void cblas_sgemm(int, int, int, int, int, int, float, void *, int, void *, int, float, void *, int)",
  );
  const [[m, k], [, n]] = [a.shape, b.shape];
  const result = new Float32Array(output.length);
  return {
    run: () => sgemm(ROW_MAJOR, PLAIN, PLAIN, m, n, k, 1, a.data, k, b.data, n, 0, result, n),
    data: () => result,
  };
}
