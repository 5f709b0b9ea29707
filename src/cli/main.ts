#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { CalotypeError } from "../base/errors.ts";
import type { RunOptions } from "./run.ts";
import type { CompileFlags } from "./settings.ts";
import type { TuneOptions } from "./tune.ts";
import type { TimingOptions } from "./workload.ts";

const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const FILE_HELP = "a JavaScript or TypeScript module whose default export is a pipeline";
const INPUTS_HELP = "a file for the first image or frame, and name=value for any other input";
const SCHEDULE_OPTION = ["--schedule <file>", "a schedule that `calotype tune` saved"] as const;

const program = new Command("calotype").description(description).version(version);

// Each command loads its own code, so that help needs neither the compiler nor the image codecs.
program
  .command("run")
  .description("run a pipeline on image or video files")
  .usage("<file> [input] [name=value...] -o <output> [options]")
  .argument("<file>", FILE_HELP)
  .argument("[inputs...]", INPUTS_HELP)
  .requiredOption(
    "-o, --output <output>",
    "an image (.png, .jpg, …), a video (.y4m, .yuv, .mp4, …), or - for y4m on a pipe",
  )
  .option("--target <target>", "auto, native, wasm, webgpu, vulkan or interpreter", "auto")
  .option(...SCHEDULE_OPTION)
  .option("--size <size>", "the size of raw input frames, as in 1920x1080")
  .option("--format <format>", "the pixel format of raw input frames, as in NV12 or yuv420p")
  .option("--rate <rate>", "the input's frames a second, as in 25 or 30000/1001")
  .option("--matrix <matrix>", "the input's matrix: bt601, bt709 or bt2020")
  .option("--range <range>", "the input's range: limited or full")
  .option("--siting <siting>", "where the input's chroma lies: left, center or topleft")
  .option("--chroma <filter>", "how video becomes RGB for an image: nearest (the default) or linear")
  .option("--output-format <format>", "the pixel format of the output video")
  .option("--raw", "write raw frames, whatever the output's name")
  .option("--ffmpeg <options>", "output options for ffmpeg, as in '-c:v libx265 -crf 20'")
  .addHelpText(
    "after",
    `
Examples:
  calotype run sharpen.ts photo.jpg amount=2 -o sharper.jpg
  calotype run blend.ts front.png back=sky.jpg light.gamma=2.2 -o both.png
  calotype run sharpen.ts clip.mp4 -o sharper.mp4
  calotype run sharpen.ts camera.yuv --size 1920x1080 --format NV12 -o - | ffplay -`,
  )
  .action(async (file: string, operands: string[], options: RunOptions) => {
    const { runCommand } = await import("./run.ts");
    await runCommand(file, operands, options);
  });

program
  .command("explain")
  .description("print a pipeline's schedule, lane types and loop nest")
  .argument("<file>", FILE_HELP)
  .argument("[choices...]", "name=value for a constant, and name=FORMAT for a frame")
  .option("--target <target>", "auto, native, wasm, webgpu or vulkan", "auto")
  .option(...SCHEDULE_OPTION)
  .action(async (file: string, choices: string[], flags: CompileFlags) => {
    const { explainCommand } = await import("./explain.ts");
    await explainCommand(file, choices, flags);
  });

function timingCommand(name: string, summary: string, seconds: string): Command {
  return program
    .command(name)
    .description(summary)
    .argument("<file>", FILE_HELP)
    .argument("[inputs...]", INPUTS_HELP)
    .option("--size <size>", "make up the images, frames and arrays not given, as in 1920x1080 or m=512,k=256")
    .option("--format <format>", "the pixel format of made-up frames, where the pipeline takes several")
    .option("--seconds <seconds>", "how long to measure", seconds)
    .option("--target <target>", "auto, native, wasm, webgpu or vulkan", "auto")
    .option("--threads <count>", "the most threads for one call");
}

timingCommand("bench", "time a pipeline", "1")
  .option(...SCHEDULE_OPTION)
  .action(async (file: string, operands: string[], options: TimingOptions) => {
    const { benchCommand } = await import("./bench.ts");
    await benchCommand(file, operands, options);
  });

timingCommand("profile", "print each stage's time and memory", "2")
  .option(...SCHEDULE_OPTION)
  .action(async (file: string, operands: string[], options: TimingOptions) => {
    const { profileCommand } = await import("./profile.ts");
    await profileCommand(file, operands, options);
  });

timingCommand("tune", "search for a faster schedule on this machine, and save it", "30")
  .option("-o, --output <output>", "the .json file to write (default: beside the pipeline)")
  .action(async (file: string, operands: string[], options: TuneOptions) => {
    const { tuneCommand } = await import("./tune.ts");
    await tuneCommand(file, operands, options);
  });

program
  .command("targets")
  .description("list the targets, their state on this machine, and how to install what is missing")
  .action(async () => {
    const { targetsCommand } = await import("./targets.ts");
    await targetsCommand();
  });

// A report may go to a reader that stops early, such as `head`. `run` reports a closed pipe itself.
program.hook("preAction", (_, command) => {
  if (command.name() === "run") return;
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CalotypeError)) throw error;
  console.error(`calotype: ${error.message} [${error.code}]`);
  process.exitCode = 1;
}
