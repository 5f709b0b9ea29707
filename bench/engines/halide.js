// A workload's Halide port, compiled ahead of time for this processor. Variants: hand, Adams2019, Mullapudi2016.
// Uses Debian's Halide, or the installation under $HALIDE_ROOT (include/, lib/ and tools/GenGen.cpp).
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import koffi from "koffi";
import { cache } from "./toolbox.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const root = process.env.HALIDE_ROOT;
const threads = availableParallelism();
// Halide 14 takes AMD's AVX-512 processors for Sapphire Rapids, and then emits instructions that they lack.
const flags = readFileSync("/proc/cpuinfo", "utf8");
const mistaken = flags.includes("avx512vbmi") && !flags.includes("avx512_fp16");
const halide = root
  ? {
      target: "host",
      include: `${root}/include`,
      main: `${root}/tools/GenGen.cpp`,
      link: [`-L${root}/lib`, `-Wl,-rpath,${root}/lib`, "-lHalide"],
      plugins: `${root}/lib`,
      schedule: (name) => [`autoscheduler=${name}`, `autoscheduler.parallelism=${threads}`],
    }
  : {
      target: mistaken ? "x86-64-linux-sse41-avx-avx2-f16c-fma-avx512-avx512_skylake-avx512_cannonlake" : "host",
      include: "/usr/include/halide14",
      main: "/usr/src/halide14/GenGen.cpp",
      link: ["-lHalide14"],
      plugins: "/usr/lib/x86_64-linux-gnu/halide14",
      schedule: (name) => ["-s", name, "auto_schedule=true", `machine_params=${threads},16777216,40`],
    };

/** Runs `make` to produce `name` unless the same sources have produced it before. */
function cached(name, sources, make) {
  const hash = createHash("sha1").update(halide.include + halide.target + name);
  for (const source of sources) hash.update(readFileSync(source));
  const folder = join(cache, "halide", hash.digest("hex").slice(0, 12));
  const made = join(folder, name);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(made)) make(made, folder);
  return made;
}

const cxx = (...args) =>
  execFileSync("g++", ["-std=c++17", `-I${halide.include}`, `-I${here(".")}`, ...args], { stdio: ["ignore", 2, 2] });

function build(source, variant) {
  const sources = [source, here("halide.h"), here("halide-call.cpp")];
  const main = cached("main.o", [], (made) => cxx("-c", halide.main, "-o", made));
  const generator = cached("generator", sources, (made) =>
    cxx(source, main, "-rdynamic", ...halide.link, "-ldl", "-o", made),
  );
  return cached(`${variant}.so`, sources, (made, folder) => {
    const plugin = `${halide.plugins}/libautoschedule_${variant.toLowerCase()}.so`;
    const schedule = variant === "hand" ? [] : ["-p", plugin, ...halide.schedule(variant)];
    const outputs = ["-o", folder, "-e", "static_library,c_header,stmt"];
    execFileSync(generator, ["-g", "port", ...outputs, ...schedule, `target=${halide.target}`], {
      stdio: ["ignore", "ignore", "pipe"],
      timeout: 600_000,
    });
    cxx(
      "-O2",
      "-shared",
      "-fPIC",
      `-I${folder}`,
      here("halide-call.cpp"),
      join(folder, "port.a"),
      "-lpthread",
      "-ldl",
      "-o",
      made,
    );
  });
}

const Operand = koffi.struct({
  data: "uintptr_t",
  value: "double",
  rank: "int32",
  isImage: "int32",
  bytes: "int32",
  extents: koffi.array("int32", 4),
});

const operand = (data, extents, isImage) => ({
  data: koffi.address(data),
  rank: extents.length,
  isImage,
  bytes: data.BYTES_PER_ELEMENT,
  extents: [...extents, 0, 0, 0].slice(0, 4),
});

function operandsOf(value) {
  if (typeof value === "number") return [{ value }];
  const { data, shape, format, width, height, channels } = value;
  if (!data) return Object.values(value).flatMap(operandsOf);
  if (shape) return [operand(data, shape, 0)];
  if (!format) return [operand(data, [width, height, channels], 1)];
  const [w, h] = [Math.ceil(width / 2), Math.ceil(height / 2)];
  const chroma =
    format === "NV12"
      ? [[0, 2]]
      : [
          [0, 1],
          [w * h, 1],
        ];
  return [
    operand(data, [width, height, 1], 1),
    ...chroma.map(([offset, parts]) => operand(data.subarray(width * height + offset), [w, h, parts], 1)),
  ];
}

export function prepare({ name, args, output }, variant = "hand") {
  const source = here(`../halide/${name}.cpp`);
  if (!existsSync(source)) return undefined;
  const call = koffi.load(build(source, variant)).func("int call_port(void *, int)");
  const result = { ...output, data: new output.Storage(output.length) };
  const operands = operandsOf([args, result]);
  const packed = koffi.alloc(Operand, operands.length);
  koffi.encode(packed, Operand, operands, operands.length);
  return {
    keepAlive: args,
    run() {
      const status = call(packed, operands.length);
      if (status !== 0) throw new Error(`Halide returned ${status}`);
    },
    data: () => result.data,
  };
}
