import loadWabt from "wabt";

const wabt = await loadWabt();

/** A module in the text format, one instruction to a line and indented by depth. It is not validated. */
export function disassemble(bytes: Uint8Array): string[] {
  const module = wabt.readWasm(bytes, { simd: true, threads: true, check: false });
  const text = module.toText({});
  module.destroy();
  return text.split("\n");
}
