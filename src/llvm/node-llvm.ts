/** The process that compiles one module. LLVM reports many errors by ending its process, so it gets one of its own. */
import { readFileSync } from "node:fs";
import { loadKoffi } from "../base/node-ffi.ts";
import { type Job, READY } from "./job.ts";

type Pointer = bigint | null;

const RETURN_STATUS = 2;
const OBJECT_FILE = 1;
const CODEGEN_DEFAULT = 2;
const RELOCATION_PIC = 2;
const CODE_MODEL_SMALL = 3;

function fail(message: string | null): never {
  throw new Error(message ?? "no reason was given");
}

function openCompiler(job: Job): (ir: Buffer) => Uint8Array {
  const koffi = loadKoffi();
  // LLVM recurses along chains of instructions, and koffi's stack is small by default.
  koffi.config({ sync_stack_size: 16 * 2 ** 20 });
  const llvm = koffi.load(job.library, { lazy: true });
  const backEnd = job.triple.startsWith("aarch64") ? "AArch64" : "X86";
  for (const part of ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"]) {
    llvm.func(`void LLVMInitialize${backEnd}${part}()`)();
  }
  const getTarget = llvm.func("int LLVMGetTargetFromTriple(str, _Out_ void **, _Out_ str *)");
  const createMachine = llvm.func("void *LLVMCreateTargetMachine(void *, str, str, str, int, int, int)");
  const createLayout = llvm.func("void *LLVMCreateTargetDataLayout(void *)");
  const describeLayout = llvm.func("str LLVMCopyStringRepOfTargetData(void *)");
  const createContext = llvm.func("void *LLVMContextCreate()");
  const createBuffer = llvm.func("void *LLVMCreateMemoryBufferWithMemoryRangeCopy(void *, size_t, str)");
  const parse = llvm.func("int LLVMParseIRInContext(void *, void *, _Out_ void **, _Out_ str *)");
  const verify = llvm.func("int LLVMVerifyModule(void *, int, _Out_ str *)");
  const createOptions = llvm.func("void *LLVMCreatePassBuilderOptions()");
  const runPasses = llvm.func("void *LLVMRunPasses(void *, str, void *, void *)");
  const errorMessage = llvm.func("str LLVMGetErrorMessage(void *)");
  const emit = llvm.func("int LLVMTargetMachineEmitToMemoryBuffer(void *, void *, int, _Out_ str *, _Out_ void **)");
  const bufferStart = llvm.func("void *LLVMGetBufferStart(void *)");
  const bufferSize = llvm.func("size_t LLVMGetBufferSize(void *)");

  const message: [string | null] = [null];
  const [target, module, object]: [Pointer][] = [[null], [null], [null]];
  if (getTarget(job.triple, target, message)) fail(message[0]);
  const { triple, cpu, features } = job;
  const machine = createMachine(target[0], triple, cpu, features, CODEGEN_DEFAULT, RELOCATION_PIC, CODE_MODEL_SMALL);
  // The parser takes default alignments from the layout. One line keeps the IR's own line numbers.
  const header = `target triple = "${triple}" target datalayout = "${describeLayout(createLayout(machine))}" `;

  return (ir) => {
    const text = Buffer.concat([Buffer.from(header), ir]);
    if (parse(createContext(), createBuffer(text, text.length, "pipeline"), module, message)) fail(message[0]);
    if (verify(module[0], RETURN_STATUS, message)) fail(message[0]);
    const error = runPasses(module[0], job.passes, machine, createOptions());
    if (error) fail(errorMessage(error));
    if (emit(machine, module[0], OBJECT_FILE, message, object)) fail(message[0]);
    return koffi.decode(bufferStart(object[0]), "uint8_t", Number(bufferSize(object[0])));
  };
}

try {
  const compile = openCompiler(JSON.parse(process.argv[2]));
  process.stdout.write(READY);
  process.stdout.write(compile(readFileSync(0)));
} catch (error) {
  process.stderr.write((error as Error).message);
  process.exitCode = 1;
}
