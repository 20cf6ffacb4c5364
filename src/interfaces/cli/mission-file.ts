import { projectPaths } from "../../domain/config/paths.js";
import type { MissionDefinition } from "../../domain/tasks/definition.js";
import { PolpoError } from "../../lib/errors.js";
import type { CommandContext } from "./context.js";

/** Reads and checks a mission without touching any state. */
export async function loadMission(context: CommandContext, file: string): Promise<MissionDefinition> {
  if (isProse(file)) {
    const way = `To plan and run a mission from it: ${context.command("do", "--file", file)}`;
    throw new PolpoError("invalid_input", `${file} is no mission, which is JSON or YAML. ${way}`);
  }
  const [{ loadConfig }, { readMissionFile }] = await Promise.all([
    import("../../services/input/config.js"),
    import("../../services/input/mission.js"),
  ]);
  // A server checks the names against its own agents.
  const agents = context.remote
    ? undefined
    : loadConfig(projectPaths(context.dir)).config.agents.map(({ name }) => name);
  const { definition, warnings } = readMissionFile(context.locate(file), { agents });
  context.output.warn(warnings);
  return definition;
}

export function isProse(file: string): boolean {
  return /\.(md|markdown)$/i.test(file);
}
