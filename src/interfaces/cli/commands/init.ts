import { existsSync } from "node:fs";
import { relative } from "node:path";
import { projectPaths } from "../../../domain/config/paths.js";
import { ACP_PRESETS } from "../../../domain/runs/acp-preset-names.js";
import type { InitOptions, InitResult } from "../../../services/input/init.js";
import { ask } from "../ask.js";
import { type CommandSpec, EXIT } from "../command.js";
import type { CommandContext } from "../context.js";
import { type Line, section } from "../lines.js";

export const initCommand: CommandSpec = {
  name: "init",
  summary: "Write .polpo/ and a sample mission in this folder. Nothing is overwritten",
  example: "init --model local:coder --base-url http://127.0.0.1:8080/v1",
  options: {
    "--model <provider:id>": "the agent's model (default: one whose provider's key is set)",
    "--acp <name>": `a coding agent in place of the built-in one: ${ACP_PRESETS.join(", ")}`,
    "--base-url <url>": "the address of your own server (without --model: its first model)",
    "--api-key-env <name>": "the variable that holds its key",
    "--agent <name>": "the agent's name (default: dev)",
    "-y, --yes": "ask nothing",
  },
  async run(context, given) {
    const { initChoices, initProject } = await import("../../../services/input/init.js");
    const dir = context.givenDir ?? ".";
    const hasFlags = Object.keys(given).length > 0 || context.givenDir !== undefined || context.output.json;
    const asks = !hasFlags && process.stdin.isTTY && process.stdout.isTTY && !existsSync(projectPaths(dir).config);
    const options: InitOptions | undefined = asks ? await askModel(initChoices(process.env)) : given;
    if (!options) return EXIT.interrupted;
    const result = await initProject(dir, options, process.env);
    context.output.warn(result.warnings);
    context.output.result(result, () => initLines(result, context));
    return EXIT.ok;
  },
};

/** Resolves with nothing if the person leaves with Ctrl-C or Ctrl-D. */
export async function askModel({
  suggested,
  installed,
}: {
  suggested: string;
  installed: string[];
}): Promise<InitOptions | undefined> {
  const agents = installed.length > 0 ? `an installed agent (${installed.join(", ")}), ` : "";
  const question = `Model, as provider:id, ${agents}or the address of your own server [${suggested}]: `;
  const answer = await ask(process.stdout, question);
  return answer === undefined ? undefined : optionsFor(answer || suggested);
}

function optionsFor(answer: string): InitOptions {
  if (ACP_PRESETS.some((name) => name === answer.toLowerCase())) return { acp: answer };
  const isAddress = /^(https?:\/\/|(localhost|[\d.]+):\d+)/i.test(answer);
  return isAddress ? { baseUrl: answer.replace(/^(?!http)/i, "http://") } : { model: answer };
}

/** What `init` chose. */
export function setupLines({ model, acp, alsoInstalled = [], settings }: InitResult): Line[] {
  return [
    (model ?? acp)
      ? `The agent uses ${model ?? acp}. You can change that in polpo.json.`
      : "This project is already set up.",
    ...alsoInstalled.map(
      (name) =>
        `To use ${name}, which is installed, write "acp": "${name}" there in place of "${acp ? "acp" : "model"}".`,
    ),
    ...(settings ? ["Each task works in a checkout of its own, and lands on a polpo/ branch for you to merge."] : []),
    ...(settings?.setup
      ? [
          `Each checkout is prepared with "${settings.setup}": see settings.setup, and try it with "polpo doctor --setup".`,
        ]
      : []),
  ];
}

function initLines(result: InitResult, context: CommandContext): Line[] {
  const { created, kept, steps = [], missingKey, mission } = result;
  const shown = (path: string) => relative(".", path);
  return [
    ...setupLines(result),
    ...section("Created", created.map(shown)),
    ...section("Left as they were", kept.map(shown)),
    ...section("Next", [
      ...steps,
      ...(missingKey ? [`export ${missingKey}=...`] : []),
      context.command("run", shown(mission)),
    ]),
    "",
    `Or start from a goal of your own: ${context.command("do", "Add a login route")}`,
  ];
}
