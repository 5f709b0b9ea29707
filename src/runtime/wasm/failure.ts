import { CalotypeError, type Refusal } from "../../base/errors.ts";

/** What was thrown while compiled code ran, as data that can pass between threads. */
export function toRefusal(error: unknown): Refusal {
  if (error instanceof CalotypeError) {
    return { code: error.code, message: error.message.split("\n")[0], remedy: error.remedy };
  }
  return {
    code: "internal",
    message: `Internal error: compiled code stopped with "${String(error).slice(0, 200)}".`,
    remedy: "This is a fault in calotype. Please report it with the pipeline that caused it.",
  };
}
