import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";

/** A folder that lasts for the current test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "calotype-llvm-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Sets an environment variable for the current test. */
export function setVariable(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** The messages of the warnings that the current test causes. */
export function collectWarnings() {
  const messages = [];
  const spy = vi.spyOn(process, "emitWarning").mockImplementation((message) => void messages.push(message));
  onTestFinished(() => spy.mockRestore());
  return messages;
}

/** An ELF header with nothing behind it: enough to be found as a library, and not to be loaded. */
export function hollowLibrary(machine = process.arch === "arm64" ? 183 : 62) {
  const header = Buffer.alloc(64);
  header.write("\x7fELF\x02\x01", "latin1");
  header.writeUInt16LE(machine, 18);
  return header;
}

export const refusal = (code, text) =>
  expect.objectContaining({ name: "CalotypeError", code, message: expect.stringMatching(text) });
