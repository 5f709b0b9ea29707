const COMPARE = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const COMPARE_REAL = "eq ne lt gt le ge";
const INTEGER = "clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u";
const REAL = "abs neg ceil floor trunc nearest sqrt add sub mul div min max";
const NARROW_LANES = "shl shr_s shr_u add add_sat_s add_sat_u sub sub_sat_s sub_sat_u";
const VECTOR_REAL = "sqrt add sub mul div min max pmin pmax";
const EXTREMES = "min_s min_u max_s max_u";
const extensions = (from: string): string =>
  `extend_low_${from}_s extend_high_${from}_s extend_low_${from}_u extend_high_${from}_u`;

/** Runs of consecutive opcodes: the first one, the type that prefixes each name, and the names. */
type Run = readonly [first: number, type: string, names: string];

const PLAIN: readonly Run[] = [
  [0x02, "", "block loop if"],
  [0x05, "", "else"],
  [0x0b, "", "end br br_if"],
  [0x0f, "", "return call"],
  [0x1b, "", "select"],
  [0x20, "local", "get set tee"],
  [0x28, "", "i32.load i64.load f32.load f64.load i32.load8_s i32.load8_u i32.load16_s i32.load16_u"],
  [0x36, "", "i32.store i64.store f32.store f64.store i32.store8 i32.store16"],
  [0x41, "", "i32.const i64.const f32.const f64.const"],
  [0x45, "i32", `eqz ${COMPARE}`],
  [0x50, "i64", `eqz ${COMPARE}`],
  [0x5b, "f32", COMPARE_REAL],
  [0x61, "f64", COMPARE_REAL],
  [0x67, "i32", INTEGER],
  [0x79, "i64", INTEGER],
  [0x8b, "f32", REAL],
  [0x99, "f64", REAL],
  [0xa7, "i32", "wrap_i64"],
  [0xac, "i64", "extend_i32_s extend_i32_u"],
  [0xb2, "f32", "convert_i32_s convert_i32_u convert_i64_s convert_i64_u demote_f64"],
  [0xb7, "f64", "convert_i32_s convert_i32_u convert_i64_s convert_i64_u promote_f32"],
  [0xbc, "", "i32.reinterpret_f32 i64.reinterpret_f64 f32.reinterpret_i32 f64.reinterpret_i64"],
  [0xc0, "i32", "extend8_s extend16_s"],
];

const SATURATING: readonly Run[] = [
  [0x00, "i32", "trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u"],
  [0x04, "i64", "trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u"],
];

const VECTOR: readonly Run[] = [
  [0x00, "v128", "load load8x8_s load8x8_u load16x4_s load16x4_u load32x2_s load32x2_u"],
  [0x07, "v128", "load8_splat load16_splat load32_splat load64_splat store const"],
  [0x0d, "i8x16", "shuffle swizzle"],
  [0x0f, "", "i8x16.splat i16x8.splat i32x4.splat i64x2.splat f32x4.splat f64x2.splat"],
  [0x15, "i8x16", "extract_lane_s extract_lane_u replace_lane"],
  [0x18, "i16x8", "extract_lane_s extract_lane_u replace_lane"],
  [0x1b, "i32x4", "extract_lane replace_lane"],
  [0x1d, "i64x2", "extract_lane replace_lane"],
  [0x1f, "f32x4", "extract_lane replace_lane"],
  [0x21, "f64x2", "extract_lane replace_lane"],
  [0x23, "i8x16", COMPARE],
  [0x2d, "i16x8", COMPARE],
  [0x37, "i32x4", COMPARE],
  [0x41, "f32x4", COMPARE_REAL],
  [0x47, "f64x2", COMPARE_REAL],
  [0x4d, "v128", "not and andnot or xor bitselect any_true"],
  [0x54, "v128", "load8_lane load16_lane load32_lane load64_lane store8_lane store16_lane store32_lane store64_lane"],
  [0x5c, "", "v128.load32_zero v128.load64_zero f32x4.demote_f64x2_zero f64x2.promote_low_f32x4"],
  [0x60, "i8x16", "abs neg"],
  [0x65, "i8x16", "narrow_i16x8_s narrow_i16x8_u"],
  [0x67, "f32x4", "ceil floor trunc nearest"],
  [0x6b, "i8x16", NARROW_LANES],
  [0x74, "f64x2", "ceil floor"],
  [0x76, "i8x16", EXTREMES],
  [0x7a, "", "f64x2.trunc i8x16.avgr_u"],
  [0x80, "i16x8", "abs neg q15mulr_sat_s"],
  [0x85, "i16x8", `narrow_i32x4_s narrow_i32x4_u ${extensions("i8x16")} ${NARROW_LANES}`],
  [0x94, "f64x2", "nearest"],
  [0x95, "i16x8", `mul ${EXTREMES}`],
  [0x9b, "i16x8", "avgr_u"],
  [0xa0, "i32x4", "abs neg"],
  [0xa7, "i32x4", `${extensions("i16x8")} shl shr_s shr_u add`],
  [0xb1, "i32x4", "sub"],
  [0xb5, "i32x4", `mul ${EXTREMES} dot_i16x8_s`],
  [0xc0, "i64x2", "abs neg"],
  [0xc7, "i64x2", `${extensions("i32x4")} shl shr_s shr_u add`],
  [0xd1, "i64x2", "sub"],
  [0xd5, "i64x2", "mul eq ne lt_s gt_s le_s ge_s"],
  [0xe0, "f32x4", "abs neg"],
  [0xe3, "f32x4", VECTOR_REAL],
  [0xec, "f64x2", "abs neg"],
  [0xef, "f64x2", VECTOR_REAL],
  [0xf8, "", "i32x4.trunc_sat_f32x4_s i32x4.trunc_sat_f32x4_u f32x4.convert_i32x4_s f32x4.convert_i32x4_u"],
  [0xfc, "i32x4", "trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero"],
  [0xfe, "f64x2", "convert_low_i32x4_s convert_low_i32x4_u"],
];

function entries(runs: readonly Run[], encode: (opcode: number) => number[]): [string, number[]][] {
  return runs.flatMap(([first, type, names]) =>
    names.split(" ").map((name, index): [string, number[]] => [type ? `${type}.${name}` : name, encode(first + index)]),
  );
}

/** The bytes of each instruction, by its name in the text format. */
export const OPCODES: ReadonlyMap<string, readonly number[]> = new Map([
  ...entries(PLAIN, (opcode) => [opcode]),
  ...entries(SATURATING, (opcode) => [0xfc, opcode]),
  ...entries(VECTOR, (opcode) => (opcode < 0x80 ? [0xfd, opcode] : [0xfd, opcode, 0x01])),
]);
