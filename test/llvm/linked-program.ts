/** Two objects that between them need every way of referring to an address. */
import { loadKoffi } from "../../src/base/node-ffi.ts";
import { loadObject } from "../../src/runtime/native/loader.ts";

export const LIBRARY_IR = `
@shared = global i32 100
@primes = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
define i32 @twice(i32 %x) {
  %y = mul i32 %x, 2
  ret i32 %y
}`;

const WIDTHS = [8, 16, 32, 64];

export const PROGRAM_IR = `
@shared = external global i32
@primes = external constant [4 x i32]
@zeros = internal global [3000 x i32] zeroinitializer
${WIDTHS.map((bits) => `@i${bits} = internal global i${bits} ${bits}`).join("\n")}
@text = private constant [6 x i8] c"12345\\00"
@table = internal constant [2 x ptr] [ptr @twice, ptr @negate]
declare i32 @twice(i32)
declare i32 @atoi(ptr) nobuiltin

define internal i32 @negate(i32 %x) noinline {
  %y = sub i32 0, %x
  ret i32 %y
}

define void @run(ptr %out, i32 %one) {
  %r0 = call i32 @twice(i32 21)
  %r1 = call i32 @atoi(ptr @text)
  %r2 = load i32, ptr @shared
  %prime = getelementptr i32, ptr @primes, i32 %one
  %r3 = load i32, ptr %prime
  %entry = getelementptr ptr, ptr @table, i32 %one
  %function = load ptr, ptr %entry
  %r4 = call i32 %function(i32 9)
  %r5 = load volatile i32, ptr getelementptr (i32, ptr @zeros, i32 2999)
  store volatile i32 1, ptr getelementptr (i32, ptr @zeros, i32 2999)
  %r6 = call i32 @negate(i32 %one)
  ${WIDTHS.map(
    (bits, index) => `%v${bits} = load volatile i${bits}, ptr @i${bits}
  %r${7 + index} = ${bits < 32 ? "zext" : bits > 32 ? "trunc" : "bitcast"} i${bits} %v${bits} to i32`,
  ).join("\n")}
  ${Array.from(
    { length: 11 },
    (_, index) => `%p${index} = getelementptr i32, ptr %out, i32 ${index + 4}
  store i32 %r${index}, ptr %p${index}`,
  ).join("\n")}
  store <4 x i32> <i32 1000003, i32 -2000003, i32 3000017, i32 4000037>, ptr %out, align 4
  ret void
}`;

export const PROGRAM_RESULTS = [1000003, -2000003, 3000017, 4000037, 42, 12345, 100, 3, -9, 0, -1, ...WIDTHS];

export function runProgram(libraryObject, programObject) {
  const koffi = loadKoffi();
  const library = loadObject(libraryObject);
  const imports = Object.fromEntries(["twice", "shared", "primes"].map((name) => [name, library.address(name)]));
  const results = new Int32Array(PROGRAM_RESULTS.length);
  koffi.call(loadObject(programObject, imports).address("run"), koffi.proto("void", ["void *", "int"]), results, 1);
  return [...results];
}
