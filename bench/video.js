// `npm run bench:video`: prints the video tables of docs/performance.md. Every engine uses all the cores it is given.
import { Argument, Command } from "commander";
import { problems, race } from "./race.js";
import { begin, ratio, row, summarize, timeCell } from "./tables.js";
import { CONVERSIONS } from "./video-cases.js";

const ALL = [...CONVERSIONS, "thumbnail"];

const command = new Command("npm run bench:video --")
  .addArgument(new Argument("[workloads...]", "all of them by default").choices(ALL))
  .option("--size <sizes...>", "WIDTHxHEIGHT, both even", ["1920x1080", "3840x2160"])
  .option("--target <target>", "calotype's target", "native")
  .option("--rounds <count>", "how many turns each engine gets", Number, 3)
  .parse();
const { size: sizes, target, rounds } = command.opts();

function printTable(title, peer, offered, size) {
  const names = offered.filter((name) => command.args.length === 0 || command.args.includes(name));
  if (names.length === 0) return;
  const engines = [`calotype:${target}`, peer];
  begin(`${title} (${size}, ms)`, [...engines.flatMap((engine) => [engine, "Largest error"]), "Speed-up"]);
  const speedUps = names.map((name) => {
    const results = race(engines, name, size, rounds);
    const speedUp = results[1].ms / results[0].ms;
    row([name.replace(">", " to "), ...results.flatMap((each) => [timeCell(each), each.error ?? ""]), ratio(speedUp)]);
    return speedUp;
  });
  summarize(`Speed-up over ${peer}`, speedUps, Math.min);
}

for (const size of sizes) printTable("Conversions", "libyuv", CONVERSIONS, size);
for (const size of sizes) printTable("Convert, resize and sharpen", "ffmpeg", ["thumbnail"], size);
for (const problem of problems) console.log(`\n**${problem}**`);
process.exitCode = problems.size > 0 ? 1 : 0;
