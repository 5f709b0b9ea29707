// `npm run bench`: prints the tables of docs/performance.md.
import { availableParallelism, cpus } from "node:os";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { WORKLOADS } from "./cases.js";
import { problems } from "./race.js";
import { TABLES } from "./tables.js";

function matching(pattern, parse) {
  return (text) => {
    if (!pattern.test(text)) throw new InvalidArgumentError("See --help.");
    return parse(text);
  };
}

const command = new Command("npm run bench --")
  .addArgument(new Argument("[workloads...]", "all of them by default").choices(Object.keys(WORKLOADS)))
  .addOption(new Option("--table <table>", "a table to print; repeat it for more").choices(Object.keys(TABLES)))
  .option(
    "--size <size>",
    "tiny, odd, small, large or WIDTHxHEIGHT, in place of each table's own",
    matching(/^(tiny|odd|small|large|[1-9]\d*x[1-9]\d*)$/, String),
  )
  .option("--against <engines>", "peers with commas between, in place of each table's own", (text) => text.split(","))
  .option("--rounds <count>", "how many turns each engine gets", matching(/^[1-9]\d*$/, Number), 3);
const chosen = [];
command.on("option:table", (table) => chosen.push(table)).parse();

console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.versions.node}.`);
for (const table of chosen.length > 0 ? chosen : Object.keys(TABLES)) {
  const { takes, print } = TABLES[table];
  const names = (command.args.length > 0 ? command.args : Object.keys(WORKLOADS)).filter(takes);
  if (names.length > 0) print(names, command.opts());
  else if (chosen.length > 0) problems.add(`The table ${table} holds none of those workloads.`);
}
for (const problem of problems) console.log(`\n**${problem}**`);
process.exitCode = problems.size > 0 ? 1 : 0;
