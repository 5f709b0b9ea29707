/** The cache's files. Each holds a digest of its key and contents, and appears whole by a rename, so none is locked. */
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { warnOnce } from "../base/support.ts";

export const MOST_BYTES = 128 * 2 ** 20;
const DIGEST_BYTES = 32;
const BLOCK_BYTES = 4096;
const OUR_FILE = /^[0-9a-f]{64}(\.[0-9a-f-]{36})?$/;

/** Where entries are kept, or undefined if they are not. */
export function cacheFolder(): string | undefined {
  const { CALOTYPE_CACHE, XDG_CACHE_HOME = "" } = process.env;
  if (CALOTYPE_CACHE === "off") return undefined;
  if (CALOTYPE_CACHE) return resolve(CALOTYPE_CACHE, "objects");
  const parent = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : attempt(() => join(homedir(), ".cache"));
  return parent && isAbsolute(parent) ? join(parent, "calotype", "objects") : undefined;
}

export function readEntry(key: string): Buffer | undefined {
  const folder = cacheFolder();
  const flags = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
  const file = folder === undefined ? undefined : attempt(() => fs.openSync(join(folder, key), flags));
  if (file === undefined) return undefined;
  // It holds code that will run. The open file is checked, so that nobody can swap it after the check.
  const bytes = attempt(() => (isPrivate(fs.fstatSync(file)) ? fs.readFileSync(file) : undefined));
  attempt(() => fs.futimesSync(file, new Date(), new Date()));
  fs.closeSync(file);
  const entry = bytes?.subarray(DIGEST_BYTES);
  return entry && bytes?.subarray(0, DIGEST_BYTES).equals(digest(key, entry)) ? entry : undefined;
}

export function writeEntry(key: string, entry: Buffer): void {
  const folder = cacheFolder();
  if (folder === undefined) return;
  const draft = join(folder, `${key}.${randomUUID()}`);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!isPrivate(fs.statSync(folder))) throw new Error("another user may write there");
    fs.writeFileSync(draft, Buffer.concat([digest(key, entry), entry]), { flag: "wx", mode: 0o600 });
    fs.renameSync(draft, join(folder, key));
    evict(folder);
  } catch (error) {
    attempt(() => fs.unlinkSync(draft));
    const reason = (error as NodeJS.ErrnoException).code ?? (error as Error).message;
    const remedy = "Set CALOTYPE_CACHE to another folder, or to off.";
    warnOnce("calotype-cache", `Compiled code cannot be kept in ${folder}: ${reason}. ${remedy}`);
  }
}

/** Removes the files that were used longest ago. Those of other versions, and abandoned drafts, age out alike. */
function evict(folder: string): void {
  const files = fs.readdirSync(folder).flatMap((name) => {
    const stats = OUR_FILE.test(name) && fs.lstatSync(join(folder, name), { throwIfNoEntry: false });
    return stats ? [{ name, stats }] : [];
  });
  let total = 0;
  for (const { name, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    total += Math.max(stats.size, BLOCK_BYTES);
    if (total > MOST_BYTES) fs.rmSync(join(folder, name), { force: true });
  }
}

function isPrivate({ uid, mode }: fs.Stats): boolean {
  return uid === process.geteuid?.() && (mode & 0o022) === 0;
}

function digest(key: string, entry: Buffer): Buffer {
  return createHash("sha256").update(key).update(entry).digest();
}

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
