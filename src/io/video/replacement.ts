import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { chmod, open, realpath, rename, stat } from "node:fs/promises";
import { dirname, extname, join } from "node:path";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A file that takes the place of another only when it is complete. */
export interface Replacement {
  /** Where to write. It keeps the extension, which tells ffmpeg the container. */
  readonly path: string;
  commit(): Promise<void>;
  discard(): void;
}

/** A named pipe or a device cannot be replaced, and is written as it is. `onSignal` runs before a signal ends the process. */
export async function replacementFor(given: string, onSignal?: () => void): Promise<Replacement> {
  const existing = await stat(given).catch(() => undefined);
  if (existing && !existing.isFile()) return { path: given, commit: async () => undefined, discard: () => undefined };
  const target = existing ? await realpath(given) : given;
  const path = join(dirname(target), `.calotype-${randomUUID()}${extname(given)}`);
  await (await open(path, "wx")).close();

  function discard(): void {
    for (const signal of SIGNALS) process.off(signal, stop);
    rmSync(path, { force: true });
  }
  function stop(signal: NodeJS.Signals): void {
    onSignal?.();
    discard();
    process.kill(process.pid, signal);
  }
  for (const signal of SIGNALS) process.on(signal, stop);

  async function commit(): Promise<void> {
    if (existing) await chmod(path, existing.mode);
    await rename(path, target);
    discard();
  }
  return { path, commit, discard };
}
