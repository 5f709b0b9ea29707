import { BASELINE_GPU } from "../../src/base/gpu-capabilities.ts";
import { roundToEven } from "../../src/base/meaning.ts";
import { compileToGpu } from "../../src/compiler/gpu.ts";
import { validateGraph } from "../../src/ir/validate.ts";
import { GpuEngine } from "../../src/runtime/gpu/engine.ts";
import { Gpu } from "../../src/runtime/gpu/gpu.ts";
import { createGpuRunner } from "../../src/runtime/gpu/runner.ts";

// A GPU in JavaScript, for what a real driver cannot tell: it counts loads, and stops at a race, a stray index or a
// read of workgroup memory that nothing wrote. Whatever a kernel's contract leaves open gives junk.

const JUNK = 0x5bad5bad;
const SUBGROUP = 8;

const [words, singles, doubles] = ((bytes) => [Int32Array, Float32Array, Float64Array].map((View) => new View(bytes)))(
  new ArrayBuffer(8),
);
const recast =
  (from, to) =>
  (value, at = 0) => {
    from[0] = value;
    return to[at];
  };
const HELPERS = {
  roundToEven,
  bitsOf: recast(singles, words),
  realOf: recast(words, singles),
  halfOf: recast(doubles, words),
  /** Up to 2 ulp off, as real devices' quotients and roots are. */
  roughly(exact, ...operands) {
    const areUsual = [exact, ...operands].every((each) => Math.abs(Math.log2(Math.abs(each))) < 120);
    const bits = HELPERS.bitsOf(exact);
    return areUsual ? HELPERS.realOf(bits + ((bits >>> 0) % 5) - 2) : exact;
  },
  join(low, high) {
    words.set([low, high]);
    return doubles[0];
  },
};

const U = (value) => `(${value} >>> 0)`;
const shifting = (symbol) => (a, b) => `${U(b)} < 32 ? ${a} ${symbol} ${b} : ${JUNK}`;
const SPELLINGS = {
  add: (a, b) => `${a} + ${b}`,
  sub: (a, b) => `${a} - ${b}`,
  mul: (a, b, _, type) => (type === "b32" ? `Math.imul(${a}, ${b})` : `${a} * ${b}`),
  div: (a, b, _, type) => (type === "f32" ? `roughly(${a} / ${b}, ${a}, ${b})` : `${a} / ${b}`),
  sqrt: (a, _, __, type) => (type === "f32" ? `roughly(Math.sqrt(${a}), ${a})` : `Math.sqrt(${a})`),
  neg: (a) => `-${a}`,
  ...Object.fromEntries(["abs", "floor", "ceil", "trunc"].map((name) => [name, (a) => `Math.${name}(${a})`])),
  nearest: (a) => `roundToEven(${a})`,
  min_s: (a, b) => `Math.min(${a}, ${b})`,
  max_s: (a, b) => `Math.max(${a}, ${b})`,
  min_u: (a, b) => `Math.min(${U(a)}, ${U(b)})`,
  max_u: (a, b) => `Math.max(${U(a)}, ${U(b)})`,
  div_u: (a, b) => `${b} ? ${U(a)} / ${U(b)} : ${JUNK}`,
  rem_u: (a, b) => `${b} ? ${U(a)} % ${U(b)} : ${JUNK}`,
  rem_s: (a, b) => `${b} ? ${a} % ${b} : ${JUNK}`,
  shl: shifting("<<"),
  shr_s: shifting(">>"),
  shr_u: shifting(">>>"),
  clz: (a) => `Math.clz32(${a})`,
  extract_s: (a, offset, count) => `(${a} << (32 - ${offset} - ${count})) >> (32 - ${count})`,
  extract_u: (a, offset, count) => `(${a} << (32 - ${offset} - ${count})) >>> (32 - ${count})`,
  and: (a, b) => `${a} & ${b}`,
  or: (a, b) => `${a} | ${b}`,
  xor: (a, b) => `${a} ^ ${b}`,
  not: (a, _, __, type) => (type === "bool" ? `!${a}` : `~${a}`),
  eq: (a, b) => `${a} === ${b}`,
  ...Object.fromEntries(
    Object.entries({ lt: "<", le: "<=" }).flatMap(([name, symbol]) => [
      ...[name, `${name}_s`].map((each) => [each, (a, b) => `${a} ${symbol} ${b}`]),
      [`${name}_u`, (a, b) => `${U(a)} ${symbol} ${U(b)}`],
    ]),
  ),
  select: (test, yes, no) => `${test} ? ${yes} : ${no}`,
  convert: (a) => a,
  convert_s: (a) => a,
  convert_u: U,
  to_s: (a) => `${a} === (${a} | 0) ? ${a} : ${JUNK}`,
  to_u: (a) => `${a} === ${U(a)} ? ${a} : ${JUNK}`,
  reinterpret: (a, _, __, type) => `${type === "f32" ? "realOf" : "bitsOf"}(${a})`,
  low: (a) => `halfOf(${a}, 0)`,
  high: (a) => `halfOf(${a}, 1)`,
  join: (low, high) => `join(${low}, ${high})`,
};
const UPDATES = { add: (a, b) => (a + b) | 0, min_s: Math.min, max_s: Math.max, exchange: (_, b) => b };

const textOf = (operand) =>
  operand.kind === "literal" ? `(${Object.is(operand.value, -0) ? "-0" : operand.value})` : `v${operand.id}`;

function sourceOf(list) {
  return list.map(statementFor).join("\n");
}

function statementFor(each) {
  const define = (text) => `const ${textOf(each.result)} = ${text};`;
  const memory = each.memory && `${each.memory.space}[${each.memory.index}]`;
  switch (each.kind) {
    case "compute": {
      const [[a, b, c], { type }] = [each.operands.map(textOf), each.result];
      const text = SPELLINGS[each.op](a, b, c, type);
      return define(type === "f32" ? `Math.fround(${text})` : type === "f64" ? text : `(${text}) | 0`);
    }
    case "field":
      return define(`fields.get${each.result.type === "f32" ? "Float32" : "Int32"}(${4 * each.index}, true)`);
    case "invocation":
      return define("invocation");
    case "group":
      return define(`group[${each.axis}]`);
    case "declare":
    case "set":
      return `${each.kind === "declare" ? "let " : ""}v${each.variable.id} = ${textOf(each.value)};`;
    case "get":
      return define(`v${each.variable.id}`);
    case "if":
      return `if (${textOf(each.test)}) {${sourceOf(each.body)}} else {${sourceOf(each.otherwise)}}`;
    case "loop":
      return `for (;;) {${sourceOf(each.head)}\nif (!${textOf(each.test)}) break;\n${sourceOf(each.body)}}`;
    case "load":
      return define(`${memory}.load(${textOf(each.index)})`);
    case "store":
      return `${memory}.store(${textOf(each.index)}, ${textOf(each.value)});`;
    case "atomic":
      return define(`${memory}.update(${textOf(each.index)}, "${each.op}", ${textOf(each.value)})`);
    case "barrier":
      return "yield;";
    case "subgroup":
      return define(`yield { op: "${each.op}", value: ${textOf(each.value)} }`);
    case "elect":
      return define(`Number(invocation % ${SUBGROUP} === 3)`);
    case "note":
      return "";
    default:
      throw new Error(`The simulator has no ${each.kind}.`);
  }
}

/** One dispatch's view of a buffer, or one workgroup's of an array of its own. */
class WatchedMemory {
  loads = 0;

  constructor(path, elements, now, isShared) {
    Object.assign(this, { path, elements, now, isShared });
    // Who last wrote each element, or 0, and how many barriers lay behind them.
    this.writers = new Float64Array(elements.length);
    this.phases = new Int32Array(elements.length);
    this.touched = new Uint8Array(elements.length);
  }

  #touch(index, writer) {
    const { path, now, writers, isShared } = this;
    if (!(index >= 0 && index < writers.length))
      throw new Error(`${path}[${index}] lies outside its ${writers.length}.`);
    const isOrdered = writers[index] === (writer ?? now.invocation) || (isShared && this.phases[index] < now.phase);
    if (writers[index] && !isOrdered) throw new Error(`Invocations race for ${path}[${index}].`);
    this.touched[index] = 1;
    if (writer) [writers[index], this.phases[index]] = [writer, now.phase];
  }

  load(index) {
    this.#touch(index);
    if (this.isShared && !this.writers[index]) throw new Error(`Nothing has written ${this.path}[${index}].`);
    this.loads++;
    if (!this.isShared) this.now.loads++;
    return this.elements[index];
  }

  store(index, value) {
    this.#touch(index, this.now.invocation);
    this.elements[index] = value;
  }

  update(index, op, value) {
    this.#touch(index, -1);
    const before = this.elements[index];
    this.elements[index] = UPDATES[op](before, value);
    return before;
  }
}

export class SimulatedDriver {
  loss = undefined;
  /** For each dispatch: its kernel, each buffer's loads and the bytes touched, and the most loads of one invocation. */
  log = [];

  constructor({ bindingBytes = 2 ** 28, groups = 65535, ...capabilities }) {
    const limits = {
      bufferBytes: 2 ** 28,
      bindingBytes,
      bindingAlignment: 16,
      groups,
      textureSide: 0,
      timestamps: false,
    };
    this.device = { name: "simulator", capabilities: { ...BASELINE_GPU, ...capabilities }, ...limits };
  }

  createBuffer = (bytes) => new Uint8Array(new Int32Array(bytes / 4).fill(JUNK).buffer);
  destroy = () => undefined;
  trim = () => undefined;
  finish = async () => [];
  write = (buffer, offset, bytes) => buffer.set(bytes, offset);
  read = (buffer, offset, into) => into.set(buffer.subarray(offset, offset + into.length));
  copy = (from, to, bytes) => to.buffer.set(from.buffer.subarray(from.offset, from.offset + bytes), to.offset);

  createKernel = async (_, kernel) => this.load(kernel);

  load(kernel) {
    const { workgroupSize, workgroupBytes, storageBuffers, f64 } = this.device.capabilities;
    const isLegal =
      kernel.workgroupSize <= workgroupSize &&
      kernel.shared.reduce((total, { words }) => total + 4 * words, 0) <= workgroupBytes &&
      kernel.signature.resources.length <= storageBuffers &&
      (f64 || !kernel.needs.f64);
    if (!isLegal) throw new Error(`${kernel.signature.name} asks too much of the device.`);
    const source = `return function* (fields, device, workgroup, group, invocation) {${sourceOf(kernel.body)}}`;
    return { ...kernel, start: new Function(...Object.keys(HELPERS), source)(...Object.values(HELPERS)) };
  }

  dispatch({ kernel, arguments: bytes, bound, groups }) {
    const fields = new DataView(bytes.buffer, bytes.byteOffset);
    const now = { invocation: 0, phase: 0, loads: 0 };
    const device = kernel.signature.resources.map(({ path, bits }, index) => {
      const { buffer, offset, bytes: length } = bound[index];
      const Elements = { 8: Uint8Array, 16: Uint16Array, 32: Int32Array }[bits];
      return new WatchedMemory(path, new Elements(buffer.buffer, offset, (8 * length) / bits), now, false);
    });
    let mostLoads = 0;
    for (let index = 0; index < groups[0] * groups[1] * groups[2]; index++) {
      const group = [
        index % groups[0],
        Math.floor(index / groups[0]) % groups[1],
        Math.floor(index / groups[0] / groups[1]),
      ];
      const shared = kernel.shared.map(({ path, words }) => new WatchedMemory(path, new Int32Array(words), now, true));
      const invocations = Array.from({ length: kernel.workgroupSize }, (_, at) =>
        kernel.start(fields, device, shared, group, at),
      );
      mostLoads = Math.max(mostLoads, ...runWorkgroup(invocations, now, 1 + index * kernel.workgroupSize));
    }
    const buffers = device.map(({ path, loads, touched, elements }) => {
      return { path, loads, bytes: touched.reduce((total, each) => total + each, 0) * elements.BYTES_PER_ELEMENT };
    });
    this.log.push({ kernel, buffers, mostLoads });
  }
}

/** Runs invocations from one barrier or subgroup operation to the next, and gives the loads that each made. */
function runWorkgroup(invocations, now, firstId) {
  const loads = invocations.map(() => 0);
  for (let replies = []; ; ) {
    const stops = invocations.map((invocation, at) => {
      [now.invocation, now.loads] = [firstId + at, 0];
      const stop = invocation.next(replies[at]);
      loads[at] += now.loads;
      return stop;
    });
    if (stops.some(({ done }) => done !== stops[0].done)) throw new Error("Only some invocations reach a barrier.");
    if (stops[0].done) return loads;
    const request = stops[0].value;
    const subgroupOf = (at) => stops.slice(at - (at % SUBGROUP), at - (at % SUBGROUP) + SUBGROUP);
    if (request)
      replies = stops.map((_, at) =>
        subgroupOf(at)
          .map(({ value }) => value.value)
          .reduce((a, b) => UPDATES[request.op](a, b)),
      );
    else now.phase++;
  }
}

/**
 * Compiles a traced pipeline for a simulated device with these capabilities and limits, or `onlyGeneral`ly.
 * `run.log` fills as it runs.
 */
export async function simulate({ graph, signature }, { reproducible = false, onlyGeneral = false, ...device } = {}) {
  const driver = new SimulatedDriver(device);
  const observe = (pass, result) => validateGraph(result, pass);
  const plan = (variant, windows) =>
    compileToGpu(
      graph,
      signature,
      { reproducible, tolerance: 0 },
      onlyGeneral ? "general" : variant,
      driver.device.capabilities,
      { windows, observe },
    );
  const run = createGpuRunner(signature, await GpuEngine.create(new Gpu(driver, (kernel) => kernel), signature, plan));
  return Object.assign((args) => run(args), { log: driver.log });
}
