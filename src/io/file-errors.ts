import { getSystemErrorMap } from "node:util";

/** Why a file operation failed, in one line that does not repeat the path. */
export function reasonOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  const reason = (errno && getSystemErrorMap().get(errno)?.[1]) || message;
  return reason.split("\n")[0].replace(/[.:\s]+$/, "");
}
