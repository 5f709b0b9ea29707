import { bug } from "../../base/errors.ts";
import type { KernelType } from "../../base/gpu-kernel.ts";
import { type TextureResource, UNIFORM_BINDING } from "../../base/gpu-signature.ts";
import type { Declarations, Dialect, Spelling } from "./dialect.ts";

const typeOf = (type: KernelType): string =>
  ({ b32: "i32", f32: "f32", bool: "bool", f64: undefined })[type] ?? bug("WGSL has no f64");
const componentOf = ({ texel }: TextureResource): string =>
  ({ unorm8: "f32", float: "f32", uint: "u32", sint: "i32" })[texel];

const bare = (text: string): string => (text.startsWith("(") ? text.slice(1, -1) : text);
const call = (name: string, ...operands: string[]): string => `${name}(${operands.map(bare).join(", ")})`;
const unsigned = (text: string): string => {
  const literal = /^(?:i32)?\(?(-?\d+)i?\)?$/.exec(text)?.[1];
  return literal === undefined ? call("u32", text) : `${Number(literal) >>> 0}u`;
};
const between = (a: string, symbol: string, b: string): string => `(${a} ${symbol} ${b})`;

const always = (spelling: Spelling) => (): Spelling => spelling;
const infix = (symbol: string) => always((a, b) => between(a, symbol, b));
const builtIn = (name: string) => always((...operands) => call(name, ...operands));
const onUnsigned = (spelling: Spelling) => always((...operands) => call("i32", spelling(...operands.map(unsigned))));
const converting =
  (type: KernelType): Spelling =>
  (a) =>
    call(typeOf(type), a);
const lacking = (): Spelling => bug("WGSL has no f64");

function head({ kernel, fields, resources, shared }: Declarations): string[] {
  const words = (isAtomic: boolean): string => (isAtomic ? "atomic<i32>" : "i32");
  const declared = resources.map((resource) => {
    const start = `@group(0) @binding(${resource.binding}) var`;
    const { name, comment } = resource;
    if (resource.kind === "sampler") return `${start} ${name}: sampler;`;
    if (resource.kind === "buffer")
      return `${start}<storage, ${resource.access === "read" ? "read" : "read_write"}> ${name}: array<${words(resource.access === "atomic")}>; ${comment}`;
    const type =
      resource.access === "read"
        ? `texture_2d<${componentOf(resource)}>`
        : `texture_storage_2d<${resource.format}, write>`;
    return `${start} ${name}: ${type}; ${comment}`;
  });
  return [
    ...(kernel.needs.subgroups ? ["enable subgroups;"] : []),
    "struct Uniforms {",
    ...fields.map(({ name, type, comment }) => `  ${name}: ${typeOf(type)}, ${comment}`),
    "}",
    `@group(0) @binding(${UNIFORM_BINDING}) var<uniform> u: Uniforms;`,
    ...declared,
    ...shared.map(
      ({ name, atomic, words: count, comment }) =>
        `var<workgroup> ${name}: array<${words(atomic)}, ${count}>; ${comment}`,
    ),
    "",
    `@compute @workgroup_size(${kernel.workgroupSize})`,
    "fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) invocation: u32) {",
  ];
}

const REDUCERS = { add: "Add", min_s: "Min", max_s: "Max", exchange: "Exchange" };

/** A b32 is an i32, which is read as a u32 where an operation asks for it. */
export const WGSL: Dialect = {
  head,
  literal(type, value) {
    if (type === "bool") return String(value !== 0);
    const text = type === "b32" ? (value === -(2 ** 31) ? `i32(${value})` : `${value}`) : `${value}f`;
    return text.startsWith("-") ? `(${text})` : text;
  },
  operations: {
    add: infix("+"),
    sub: infix("-"),
    mul: infix("*"),
    div: infix("/"),
    neg: always((a) => `(-${a})`),
    abs: builtIn("abs"),
    min: builtIn("min"),
    max: builtIn("max"),
    min_s: builtIn("min"),
    max_s: builtIn("max"),
    min_u: onUnsigned((a, b) => call("min", a, b)),
    max_u: onUnsigned((a, b) => call("max", a, b)),
    div_s: infix("/"),
    rem_s: infix("%"),
    div_u: onUnsigned((a, b) => between(a, "/", b)),
    rem_u: onUnsigned((a, b) => between(a, "%", b)),
    shl: always((a, b) => between(/^\d+$/.test(a) ? `${a}i` : a, "<<", unsigned(b))),
    shr_s: always((a, b) => between(/^\d+$/.test(a) ? `${a}i` : a, ">>", unsigned(b))),
    shr_u: onUnsigned((a, b) => between(a, ">>", b)),
    clz: builtIn("countLeadingZeros"),
    extract_s: always((a, offset, count) => call("extractBits", a, unsigned(offset), unsigned(count))),
    extract_u: onUnsigned((...operands) => call("extractBits", ...operands)),
    and: infix("&"),
    or: infix("|"),
    xor: (type) => (a, b) => between(a, type === "bool" ? "!=" : "^", b),
    not: (type) => (a) => `(${type === "bool" ? "!" : "~"}${a})`,
    eq: infix("=="),
    lt: infix("<"),
    le: infix("<="),
    lt_s: infix("<"),
    le_s: infix("<="),
    lt_u: always((a, b) => between(unsigned(a), "<", unsigned(b))),
    le_u: always((a, b) => between(unsigned(a), "<=", unsigned(b))),
    select: always((test, yes, no) => call("select", no, yes, test)),
    sqrt: builtIn("sqrt"),
    floor: builtIn("floor"),
    ceil: builtIn("ceil"),
    trunc: builtIn("trunc"),
    nearest: builtIn("round"),
    convert_s: converting,
    convert_u: (type) => (a) => call(typeOf(type), unsigned(a)),
    convert: converting,
    to_s: converting,
    to_u: always((a) => call("i32", call("u32", a))),
    reinterpret: (type) => (a) => call(`bitcast<${typeOf(type)}>`, a),
    low: lacking,
    high: lacking,
    join: lacking,
  },
  constant: (_, name, value) => `let ${name} = ${value};`,
  variable: (type, name, value) => `var ${name}: ${typeOf(type)} = ${value};`,
  loop: "loop",
  field: (name) => `u.${name}`,
  invocation: "i32(invocation)",
  group: (axis) => `i32(group.${"xyz"[axis]})`,
  load: (array, index, isAtomic) => (isAtomic ? `atomicLoad(&${array}[${index}])` : `${array}[${index}]`),
  store: (array, index, value, isAtomic) =>
    isAtomic ? `atomicStore(&${array}[${index}], ${value});` : `${array}[${index}] = ${value};`,
  atomic: (op, array, index, value) => `atomic${REDUCERS[op]}(&${array}[${index}], ${value})`,
  barrier: "workgroupBarrier();",
  subgroup: (op, value) => `subgroup${REDUCERS[op]}(${value})`,
  elect: "subgroupElect()",
  fetch(name, texture, sampler, x, y) {
    const texel = sampler
      ? `textureSampleLevel(${texture.name}, ${sampler}, vec2f(${x}, ${y}), 0)`
      : `textureLoad(${texture.name}, vec2i(${x}, ${y}), 0)`;
    return `let ${name} = ${texture.texel === "uint" ? `vec4i(${texel})` : texel};`;
  },
  component: (texel, index) => `${texel}.${"xyzw"[index]}`,
  write(texture, x, y, components) {
    const texel = `vec4${componentOf(texture) === "f32" ? "f" : "i"}(${components.join(", ")})`;
    return `textureStore(${texture.name}, vec2i(${x}, ${y}), ${texture.texel === "uint" ? `vec4u(${texel})` : texel});`;
  },
};
