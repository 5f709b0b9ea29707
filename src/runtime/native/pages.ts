/** The operating system's part in loading code: pages, their protection, and the C library's symbols. */
import { getSystemErrorName } from "node:util";
import { CalotypeError } from "../../base/errors.ts";
import { loadKoffi } from "../../base/node-ffi.ts";
import { unavailable } from "../../base/support.ts";
import type { Access } from "./elf.ts";

export interface Pages {
  readonly pageBytes: number;
  /** New pages of zeros, readable and writable. */
  map(size: number): bigint;
  write(address: bigint, bytes: Uint8Array): void;
  protect(address: bigint, size: number, access: Access): void;
  unmap(address: bigint, size: number): void;
  /** A function or variable of the libraries that Node itself has loaded. */
  findSymbol(name: string): bigint | undefined;
}

const PROTECTION: Record<Access, number> = { read: 1, write: 1 | 2, execute: 1 | 4 };
const PRIVATE_ANONYMOUS = 0x22;

let pages: Pages | undefined;

export function systemPages(): Pages {
  pages ??= bindPages();
  return pages;
}

function bindPages(): Pages {
  const koffi = loadKoffi();
  const libc = koffi.load(null);
  const mmap = libc.func("intptr_t mmap(void *, size_t, int, int, int, int64_t)");
  const mprotect = libc.func("int mprotect(void *, size_t, int)");
  const munmap = libc.func("int munmap(void *, size_t)");
  const memcpy = libc.func("void *memcpy(void *, void *, size_t)");
  const dlsym = libc.func("void *dlsym(void *, str)");
  // Arm's instruction cache does not see stores by itself.
  const clearCache = process.arch === "arm64" && koffi.load("libgcc_s.so.1").func("void __clear_cache(void *, void *)");
  const lastError = (): string => getSystemErrorName(-koffi.errno());

  return {
    pageBytes: libc.func("int getpagesize()")(),
    map(size) {
      const address = BigInt(mmap(null, size, PROTECTION.write, PRIVATE_ANONYMOUS, -1, 0));
      if (address !== -1n) return address;
      const message = `There is no room for ${size} bytes of compiled code (${lastError()}).`;
      throw new CalotypeError({ code: "out-of-memory", message, remedy: "Free some memory." });
    },
    write: (address, bytes) => void memcpy(address, bytes, bytes.length),
    protect(address, size, access) {
      if (access === "execute" && clearCache) clearCache(address, address + BigInt(size));
      if (mprotect(address, size, PROTECTION[access]) === 0) return;
      const message = `This process may not run code that it has generated (${lastError()}).`;
      throw unavailable({ message, remedy: "Allow it executable memory, or use another target." });
    },
    unmap: (address, size) => void munmap(address, size),
    findSymbol: (name) => dlsym(null, name) ?? undefined,
  };
}
