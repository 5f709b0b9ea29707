// Prints the LLVM majors that CI must test, or those of them that come from the source given.
import { LLVM_RELEASES } from "../src/base/support.ts";

for (const { major, source } of LLVM_RELEASES) {
  if (source === (process.argv[2] ?? source)) console.log(String(major));
}
