import { CalotypeError } from "../base/errors.ts";

export function refuse(code: string, message: string, remedy: string): never {
  throw new CalotypeError({ code, message, remedy });
}

/** Names any value briefly, without running code of its own. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) {
    const isShort = value.length <= 8 && value.every((item) => typeof item === "number");
    return isShort ? `[${value.join(", ")}]` : `an array of ${value.length}`;
  }
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return kind === "Object" ? "an object" : withArticle(kind);
}

export function withArticle(name: string): string {
  return `${/^[AEIO]/.test(name) ? "an" : "a"} ${name}`;
}
