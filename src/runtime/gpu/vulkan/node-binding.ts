/** Calls the Vulkan loader on a 64-bit system, where handles, sizes and pointers are all 8 bytes wide. */
import { promisify } from "node:util";
import type { LibraryHandle } from "koffi";
import { roundUp } from "../../../base/arithmetic.ts";
import { getOrInsert } from "../../../base/collections.ts";
import { loadKoffi } from "../../../base/node-ffi.ts";
import { unavailable } from "../../../base/support.ts";

/** A number is 32 bits wide, a bigint 64, and a view is passed by its address. */
export type Value = number | bigint | ArrayBufferView;
export type Handle = bigint;

export const NULL = 0n;

export const INSTALL_REMEDY: string =
  "Install your GPU's Vulkan driver and the loader. On Debian: sudo apt-get install libvulkan1 mesa-vulkan-drivers";

const LOADERS: Partial<Record<string, string>> = { win32: "vulkan-1.dll", darwin: "libvulkan.1.dylib" };

/** What each structure points to, which must live as long as it does. */
const targets = new WeakMap<object, readonly Value[]>();

type Fields = Readonly<Record<string, Value>>;

/** Lays out one C structure, or an array of them, from its fields in their declared order. */
export function struct(...items: readonly Fields[]): DataView {
  const values = items.flatMap((fields) => Object.values(fields));
  const view = new DataView(new ArrayBuffer(8 * values.length));
  let at = 0;
  for (const fields of items.map((each) => Object.values(each))) {
    for (const value of fields) {
      if (typeof value === "number") view.setUint32(at, value, true);
      else {
        at = roundUp(at, 8);
        view.setBigUint64(at, typeof value === "bigint" ? value : addressOf(value), true);
      }
      at += typeof value === "number" ? 4 : 8;
    }
    if (fields.some((value) => typeof value !== "number")) at = roundUp(at, 8);
  }
  targets.set(view, values);
  return view;
}

/** A structure that starts with its `sType`, and has no `pNext` unless `fields` gives one. */
export function info(sType: number, fields: Fields = {}): DataView {
  return struct({ sType, pNext: NULL, ...fields });
}

function addressOf(view: ArrayBufferView): bigint {
  return loadKoffi().address(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
}

/** A negative `VkResult`. */
export class VulkanFailure extends Error {
  readonly result: number;

  constructor(name: string, result: number) {
    super(`${name} failed with the result ${result}`);
    this.result = result;
  }
}

let loader: LibraryHandle | undefined;
const functions = new Map<string, ReturnType<LibraryHandle["func"]>>();

function load(): LibraryHandle {
  const [koffi, file] = [loadKoffi(), LOADERS[process.platform] ?? "libvulkan.so.1"];
  if (koffi.sizeof("void *") !== 8)
    throw unavailable({ message: "The target vulkan needs a 64-bit process.", remedy: "Choose another target." });
  try {
    return koffi.load(file);
  } catch (cause) {
    throw unavailable({ message: `The Vulkan loader, ${file}, did not load.`, remedy: INSTALL_REMEDY }, { cause });
  }
}

/** A function's parameters are known from its first call's arguments. */
function functionFor(name: string, result: string, args: readonly Value[]): ReturnType<LibraryHandle["func"]> {
  loader ??= load();
  const parameters = (): string[] => args.map((value) => (typeof value === "number" ? "uint32_t" : "void *"));
  return getOrInsert(functions, name, () => (loader as LibraryHandle).func(name, result, parameters()));
}

function check(name: string, result: number): void {
  if (result < 0) throw new VulkanFailure(name, result);
}

/** Calls a function that returns nothing. */
export function command(name: string, ...args: readonly Value[]): void {
  functionFor(name, "void", args)(...args);
}

/** Calls a function that returns a `VkResult`. */
export function call(name: string, ...args: readonly Value[]): void {
  check(name, functionFor(name, "int", args)(...args));
}

/** The same on another thread. */
export async function callElsewhere(name: string, ...args: readonly Value[]): Promise<void> {
  check(name, (await promisify(functionFor(name, "int", args).async)(...(args as []))) as number);
}

/** Calls a function whose last parameter receives a handle or a pointer. */
export function obtain(name: string, ...args: readonly Value[]): Handle {
  const handle = new BigUint64Array(1);
  call(name, ...args, handle);
  return handle[0];
}

export function bytesAt(address: bigint, length: number): Uint8Array {
  return new Uint8Array(loadKoffi().view(address, length));
}
