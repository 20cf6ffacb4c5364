// Measures the orchestrator's own cost. docs/performance.md gives the method.
import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { checkRuns, cpu, handOff, manyFiles, manyTasks, setups, sharedFolder, withCommand } from "./defaults.mjs";
import { commands, install } from "./footprint.mjs";
import { adding, idleTick, memory, restart } from "./scale.mjs";
import { deadRunner, firstRequest, rss, stores, transcript } from "./tasks.mjs";
import { web } from "./web.mjs";

/** A measure gives its rows as a list, or yields each as it is known. */
const MAIN = {
  handoff: handOff,
  cpu,
  shared: sharedFolder,
  command: withCommand,
  setup: setups,
  files: manyFiles,
  tasks: manyTasks,
  checks: checkRuns,
};
const OTHERS = {
  rss,
  request: firstRequest,
  dead: deadRunner,
  stores,
  cli: commands,
  add: adding,
  tick: idleTick,
  restart,
  transcript,
  install,
  web,
};
/** `memory` takes about five minutes, so it runs only when it is named. */
const MEASURES = { ...MAIN, ...OTHERS, memory };

const { names, json } = readOptions();
const machine = { node: process.version, cpu: cpus()[0]?.model, cores: availableParallelism(), load: loadavg()[0] };
if (!json) console.log(`Node ${machine.node}, ${machine.cores} x ${machine.cpu}, load ${machine.load.toFixed(1)}`);
const rows = [];
for (const name of names) {
  for await (const row of rowsOf(name)) {
    rows.push({ name, ...row });
    if (!json) console.log(`${name.padEnd(11)}${lineOf(row)}`);
  }
}
if (json) console.log(JSON.stringify({ machine, rows }, null, 2));
// A missed target is a finding, and may be the machine's doing. Only a measure that broke fails the command.
process.exitCode = rows.some((row) => row.error) ? 1 : 0;

async function* rowsOf(name) {
  try {
    yield* await MEASURES[name]();
  } catch (error) {
    yield { label: "Could not be measured", error: error.message };
  }
}

function readOptions() {
  try {
    const { values } = parseArgs({ options: { only: { type: "string" }, json: { type: "boolean" } } });
    const asked = values.only?.split(",") ?? ["main", ...Object.keys(OTHERS)];
    const names = asked.flatMap((name) => (name === "main" ? Object.keys(MAIN) : name));
    const unknown = names.find((name) => !Object.hasOwn(MEASURES, name));
    if (unknown !== undefined) throw new Error(`There is no measure "${unknown}".`);
    return { names, json: values.json };
  } catch (error) {
    console.error(
      `${error.message}\nUsage: npm run bench -- [--json] [--only main,${Object.keys(MEASURES).join(",")}]`,
    );
    process.exit(2);
  }
}

function lineOf({ label, value, unit, base, ratio, target, holds, note, error }) {
  if (value === undefined) return `${label}: ${error ?? note}`;
  const short = (number) => (number >= 100 ? Math.round(number) : Number(number.toPrecision(3)));
  return [
    `${label}: ${short(value)} ${unit}`,
    base && `, ${ratio.toFixed(2)}x ${base.label} (${short(base.value)} ${unit})`,
    target && `; target ${target}: ${holds ? "holds" : "MISSED"}`,
    note && `\n${" ".repeat(13)}${note}`,
  ]
    .filter(Boolean)
    .join("");
}
