#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { CalotypeError } from "../base/errors.ts";
import type { RunOptions } from "./run.ts";

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const FILE_HELP = "a JavaScript or TypeScript module whose default export is a pipeline";

const program = new Command("calotype").description(description).version(version);

// Each command loads its own code, so that help needs neither the compiler nor the image codecs.
program
  .command("run")
  .description("run a pipeline on image files")
  .usage("<file> [input] [name=value...] -o <output> [--target <target>]")
  .argument("<file>", FILE_HELP)
  .argument("[inputs...]", "a file for the first image, and name=value for any other input")
  .requiredOption("-o, --output <output>", "the file to write: .png, .jpg, .webp, .avif, .tif or .gif")
  .option("--target <target>", "auto, native, wasm or interpreter", "auto")
  .addHelpText(
    "after",
    `
Examples:
  calotype run sharpen.ts photo.jpg amount=2 -o sharper.jpg
  calotype run blend.ts front.png back=sky.jpg light.gamma=2.2 -o both.png`,
  )
  .action(async (file: string, operands: string[], options: RunOptions) => {
    const { runCommand } = await import("./run.ts");
    await runCommand(file, operands, options);
  });

program
  .command("explain")
  .description("print a pipeline's schedule, lane types and loop nest")
  .argument("<file>", FILE_HELP)
  .action(async (file: string) => {
    const { explainCommand } = await import("./explain.ts");
    await explainCommand(file);
  });

program
  .command("targets")
  .description("list the targets, their state on this machine, and how to install what is missing")
  .action(async () => {
    const { targetsCommand } = await import("./targets.ts");
    await targetsCommand();
  });

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CalotypeError)) throw error;
  console.error(`calotype: ${error.message} [${error.code}]`);
  process.exitCode = 1;
}
