import { PolpoError } from "../../../lib/errors.js";
import { type CommandSpec, EXIT, type Given } from "../command.js";
import type { CommandContext } from "../context.js";

const MACHINES = {
  task: async () => (await import("../../../machines/task/machine.js")).taskMachine,
  mission: async () => (await import("../../../machines/mission.js")).missionMachine,
  supervisor: async () => (await import("../../../machines/supervisor.js")).supervisorMachine,
};

export const machineCommands: CommandSpec[] = [
  {
    name: "machine",
    summary: "Print the statechart of task, mission or supervisor",
    example: "machine supervisor --format mermaid",
    arguments: { "[name]": "task, mission or supervisor (default: task)" },
    options: { "--format <format>": "mermaid or json (default: mermaid, and json with --json)" },
    run: printMachine,
  },
];

async function printMachine({ output }: CommandContext, given: Given): Promise<number> {
  const { name = "task", format = output.json ? "json" : "mermaid" } = given as { name?: string; format?: string };
  if (!Object.hasOwn(MACHINES, name)) {
    throw new PolpoError("invalid_input", `There is no machine "${name}". Name task, mission or supervisor.`);
  }
  if (format !== "mermaid" && format !== "json") {
    throw new PolpoError("invalid_input", `There is no format "${format}". Give --format mermaid or --format json.`);
  }
  const { toConfig, toMermaid } = await import("../../../machines/chart.js");
  const machine = await MACHINES[name as keyof typeof MACHINES]();
  if (format === "json") {
    const config = toConfig(machine);
    output.result(config, () => JSON.stringify(config, null, 2).split("\n"));
  } else {
    const mermaid = toMermaid(machine);
    output.result({ mermaid }, () => mermaid.split("\n"));
  }
  return EXIT.ok;
}
