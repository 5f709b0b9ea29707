/** The JSON text of a value, unless that would lose something of it. A field that is `undefined` counts as absent. */
export function jsonOf(value: unknown): string | undefined {
  let isFaithful = true;
  function check(this: Record<string, unknown>, key: string, written: unknown): unknown {
    const part = this[key];
    if (typeof part === "object") {
      isFaithful &&= part === written && /^\[object (Object|Array|Null)]$/.test(Object.prototype.toString.call(part));
    } else if (part === undefined) isFaithful &&= !Array.isArray(this);
    else isFaithful &&= typeof part === "string" || typeof part === "boolean" || Number.isFinite(part);
    return written;
  }
  try {
    const text = JSON.stringify(value, check);
    return isFaithful ? text : undefined;
  } catch {
    // It holds a bigint, or itself.
    return undefined;
  }
}
