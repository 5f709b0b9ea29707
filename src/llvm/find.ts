/** Finds libLLVM by its file's name, without loading it. */
import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { getOrInsert, unique } from "../base/collections.ts";
import { admit, LLVM_RELEASES, llvmSupport, OLDEST_LLVM, type Support, unavailable } from "../base/support.ts";

export interface Library {
  readonly path: string;
  readonly major: number;
  /** Changes when the file does, as it does with a new patch release. */
  readonly stamp: string;
}

const LIBRARY_NAME = /^libLLVM(-[\d.]+\w*)?\.so(\.[\d.]+[\w-]*)?$/;
const PREFERENCE: readonly Support["state"][] = ["tested", "untested", "deprecated", "unsupported"];

const found = new Map<string, Library>();

/** The libLLVM that `CALOTYPE_LLVM` names, or else the newest of the best supported. */
export function findLlvm(): Library {
  const setting = process.env.CALOTYPE_LLVM ?? "";
  return getOrInsert(found, setting, () => chooseLibrary(setting, usualFolders("/", process.env)));
}

export function chooseLibrary(setting: string, folders: readonly string[]): Library {
  const library = /^\d*$/.test(setting) ? search(setting, folders) : libraryNamed(setting);
  admit(`LLVM ${library.major}`, llvmSupport(library.major), installRemedy());
  return library;
}

/** Earlier folders win between two copies of one major. */
export function usualFolders(root: string, env: NodeJS.ProcessEnv): string[] {
  const system = (...paths: string[]): string[] => paths.map((path) => join(root, path));
  const kegs = (parent: string, lib = "lib"): string[] =>
    list(parent).flatMap((name) => (/^llvm[-@]?\d*$/.test(name) ? [join(parent, name, lib)] : []));
  const home = env.HOME ?? homedir();
  const brews = [env.HOMEBREW_PREFIX, join(root, "home/linuxbrew/.linuxbrew"), join(home, ".linuxbrew")];
  const condas = ["miniforge3", "miniconda3", "anaconda3", "micromamba"].map((name) => join(home, name));
  // A relative folder would load code from wherever the process happens to be.
  const absolute = (paths: (string | undefined)[]): string[] => paths.flatMap((p) => (p?.startsWith("/") ? [p] : []));
  return unique(
    absolute([
      ...(env.LD_LIBRARY_PATH?.split(":") ?? []),
      env.CONDA_PREFIX && join(env.CONDA_PREFIX, "lib"),
      ...system(`usr/lib/${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu`),
      ...system("usr/lib64", "usr/lib", "usr/local/lib64", "usr/local/lib"),
      ...system("usr/lib", "usr/lib64").flatMap((parent) => [...kegs(parent), ...kegs(parent, "lib64")]),
      ...absolute(brews).flatMap((prefix) => kegs(join(prefix, "opt"))),
      ...[...condas, ...system("opt/conda")].map((prefix) => join(prefix, "lib")),
    ]),
  );
}

function search(wanted: string, folders: readonly string[]): Library {
  const libraries = folders.flatMap((folder) =>
    list(folder).flatMap((name) => (LIBRARY_NAME.test(name) && inspect(join(folder, name))) || []),
  );
  const rank = ({ major }: Library): number => PREFERENCE.indexOf(llvmSupport(major).state);
  const [best] = libraries
    .filter(({ major }) => wanted === "" || major === Number(wanted))
    .sort((a, b) => rank(a) - rank(b) || b.major - a.major);
  if (best) return best;
  if (wanted === "") throw unavailable({ message: "libLLVM is not installed.", remedy: installRemedy() });
  const others = unique(libraries.map(({ major }) => major)).sort((a, b) => a - b);
  const rest = others.length > 0 ? ` The majors here are ${others.join(", ")}.` : "";
  throw unavailable({
    message: `CALOTYPE_LLVM asks for LLVM ${wanted}, which is not installed.${rest}`,
    remedy: installRemedy(Number(wanted) >= OLDEST_LLVM ? Number(wanted) : undefined),
  });
}

function libraryNamed(path: string): Library {
  const library = inspect(path);
  if (library) return library;
  const fault = existsSync(path) ? "is no libLLVM for this processor with a version in its name" : "does not exist";
  throw unavailable({
    message: `CALOTYPE_LLVM names ${JSON.stringify(path)}, which ${fault}.`,
    remedy: "Unset it, or give a major such as 19, or the path of a file such as libLLVM.so.19.1 or libLLVM-15.so.1.",
  });
}

function inspect(link: string): Library | undefined {
  try {
    const path = realpathSync.native(link);
    const major = majorIn(path) ?? majorIn(link);
    const file = statSync(path);
    if (major === undefined || !file.isFile() || !isForThisProcessor(path)) return undefined;
    return { path, major, stamp: `${file.size} ${file.mtimeMs}` };
  } catch {
    return undefined; // A broken link, or a file that this user may not read.
  }
}

function majorIn(path: string): number | undefined {
  const digits = /^libLLVM(?:-|\.so\.)(\d+)/.exec(basename(path))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** A machine may also hold 32-bit or foreign copies under the same names. */
function isForThisProcessor(path: string): boolean {
  const header = Buffer.alloc(20);
  const file = openSync(path, "r");
  readSync(file, header);
  closeSync(file);
  const machine = process.arch === "arm64" ? 183 : 62;
  return header.toString("latin1", 0, 5) === "\x7fELF\x02" && header.readUInt16LE(18) === machine;
}

function list(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Debian 12 and 13 and Ubuntu 24.04 all have this one. */
const COMMON_MAJOR = 19;

export function installRemedy(major?: number): string {
  const newest = Math.max(...LLVM_RELEASES.map((release) => release.major));
  const commands: [isUsable: boolean, command: string][] = [
    [existsSync("/usr/bin/apt-get"), `sudo apt-get install libllvm${major ?? COMMON_MAJOR}`],
    [existsSync("/usr/bin/dnf"), `sudo dnf install llvm${major ?? ""}-libs`],
    [Boolean(process.env.HOMEBREW_PREFIX), `brew install llvm${major ? `@${major}` : ""}`],
  ];
  const command = commands.find(([isUsable]) => isUsable)?.[1];
  return `Install it with: ${command ?? `conda install -c conda-forge libllvm${major ?? newest}`}`;
}
