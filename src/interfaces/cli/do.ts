import { existsSync, mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseDocument } from "yaml";
import { projectPaths } from "../../domain/config/paths.js";
import type { AttachmentRef } from "../../domain/tasks/attachment.js";
import type { MissionDefinition } from "../../domain/tasks/definition.js";
import { messageOf, PolpoError } from "../../lib/errors.js";
import { readTextFile } from "../../services/input/text.js";
import { ask } from "./ask.js";
import { attach, readUploads } from "./attachments.js";
import { EXIT, type Given, listOf, withBudget } from "./command.js";
import { askModel, setupLines } from "./commands/init.js";
import type { CommandContext } from "./context.js";
import { block } from "./lines.js";
import { isProse, loadMission } from "./mission-file.js";
import { draft, fileNameOf, type Planned, planLines, reviewLines, save, shownPath } from "./plan.js";
import { run } from "./run/run.js";
import { readStandardInput } from "./standard-input.js";

const MAX_GOAL = 90_000;

/** `polpo do`: from a goal to a mission that has run. */
export async function doGoal(context: CommandContext, given: Given): Promise<number> {
  const { output } = context;
  const hasTerminal = Boolean(process.stdin.isTTY && output.progressStream.isTTY) && given.file !== "-";
  const asks = !given.yes && hasTerminal && !process.stdin.readableEnded;
  const goal = await readGoal(context, given, asks);
  if (goal === undefined) return EXIT.interrupted;
  if (goal.length > MAX_GOAL) {
    const message = `The goal is longer than ${MAX_GOAL} characters. Shorten it, and give long material such as logs with --attach.`;
    throw new PolpoError("too_large", message);
  }
  if (!(await setUp(context, asks))) return EXIT.interrupted;
  const uploads = await readUploads(context, listOf(given.attach));
  const attachments = await attach(context, uploads);
  const drafted = await draft(context, {
    goal,
    name: given.name as string | undefined,
    reviewed: !given.yes,
    attached: attachments && uploads.map(({ name, text }) => ({ name, text })),
  });
  if (typeof drafted === "number") return drafted;
  const planned = await adjust(context, drafted, given, attachments);
  const stops = !given.yes && !asks;
  const file = save(
    join(stops ? context.dir : plansFolder(context), fileNameOf(planned.definition.name)),
    planned.yaml,
    context,
  );
  output.warn(planned.warnings);
  output.progress(planLines(planned.definition, { inFull: true }));
  if (given.yes || (asks && (await isAccepted(context, file)))) return run(context, { file });
  const hint = stops ? ["To plan and run in one go without a terminal, add --yes."] : [];
  output.result({ ...planned, file }, () => [...reviewLines(context, file), ...hint]);
  return EXIT.waiting;
}

/** The words, then the file. Undefined if the person leaves instead of typing one. */
async function readGoal(context: CommandContext, given: Given, asks: boolean): Promise<string | undefined> {
  let [words, file] = [listOf(given.goal).join(" ").trim(), given.file as string | undefined];
  const isFile = words.length < 1000 && !words.includes("\n") && existsSync(words) && statSync(words).isFile();
  if (file === undefined && isProse(words) && (isFile || !/\s/.test(words))) [words, file] = ["", words];
  else if (isFile && /\.(ya?ml|jsonc?)$/i.test(words)) {
    const ways = `Run it with \`${context.command("run", words)}\`, or plan from its text with --file.`;
    throw new PolpoError("invalid_input", `${words} looks like a mission, not a goal. ${ways}`);
  }
  if (file === undefined && words === "" && asks)
    words = (await ask(context.output.progressStream, "What should be done? ")) ?? "";
  if (file === undefined) {
    if (words !== "" || asks) return words || undefined;
    throw new PolpoError(
      "invalid_input",
      'Give a goal: `polpo do "Add a login route"`, or --file FILE, or --file - for standard input.',
    );
  }
  const text = file === "-" ? await readStandardInput(context.output) : readTextFile(file, 2 ** 20).trim();
  if (text === "") throw new PolpoError("invalid_input", `${file} is empty. Write the goal in it.`);
  return [words, text].filter(Boolean).join("\n\n");
}

/** Does what `init` does, if there is no project yet. False if the person leaves. */
async function setUp(context: CommandContext, asks: boolean): Promise<boolean> {
  if (context.remote || existsSync(projectPaths(context.dir).config)) return true;
  const { canInitUnasked, initChoices, initProject } = await import("../../services/input/init.js");
  const isReady = canInitUnasked(process.env);
  if (!isReady && !asks) {
    throw new PolpoError(
      "not_initialized",
      `There is no project here yet, and no provider's key is set. Export one, such as ANTHROPIC_API_KEY, or choose a model with \`${context.command("init")}\`.`,
    );
  }
  const options = isReady ? {} : await askModel(initChoices(process.env));
  if (!options) return false;
  const result = await initProject(context.dir, options, process.env);
  context.output.warn(result.warnings);
  context.output.progress([
    `Set up ${shownPath(projectPaths(context.dir).home)}.`,
    ...setupLines(result),
    ...(result.steps ?? []),
  ]);
  return true;
}

/** The plan as it is saved: under a name that no mission has, with what the command line adds. */
async function adjust(
  context: CommandContext,
  planned: Planned,
  given: Given,
  attachments?: AttachmentRef[],
): Promise<Planned> {
  const document = parseDocument(planned.yaml);
  const definition: MissionDefinition = structuredClone(planned.definition);
  // Under an earlier mission's name, `run` would take this one for an edit of it.
  const taken = new Set((await (await context.polpo()).missions.list()).map(({ name }) => name));
  for (let count = 2; taken.has(definition.name); count++) definition.name = `${planned.definition.name}-${count}`;
  document.set("name", definition.name);
  definition.budget = withBudget(given).budget as MissionDefinition["budget"];
  if (definition.budget) document.set("budget", definition.budget);
  for (const [index, task] of definition.tasks.entries()) {
    task.attachments = attachments;
    if (attachments) document.setIn(["tasks", index, "attachments"], structuredClone(attachments));
  }
  return { ...planned, definition, yaml: document.toString({ lineWidth: 0 }) };
}

/** Out of the way of the user's files. With a server there may be no project here. */
function plansFolder({ dir, remote }: CommandContext): string {
  const folder = remote ? dir : join(projectPaths(dir).home, "plans");
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Asks until the person runs the plan or leaves it. They may edit its file any number of times. */
async function isAccepted(context: CommandContext, file: string): Promise<boolean> {
  const { output } = context;
  let shown: string | undefined = JSON.stringify(await loadMission(context, file));
  for (;;) {
    output.progress([""]);
    const question = shown ? "Run this plan? [y]es, [e]dit or [n]o: " : "[e]dit it again, or [n]o: ";
    const answer = ((await ask(output.progressStream, question)) ?? "no").toLowerCase();
    if (/^(no?|q(uit)?)$/.test(answer)) return false;
    if (/^e(dit)?$/.test(answer)) await edit(context, file);
    else if (!/^y(es)?$/.test(answer)) continue;
    try {
      // Read again also after a yes: the file may have been edited in another window.
      const definition = await loadMission(context, file);
      if (answer.startsWith("y") && JSON.stringify(definition) === shown) return true;
      shown = JSON.stringify(definition);
      output.progress(["", ...planLines(definition, { inFull: true })]);
    } catch (error) {
      if (!(error instanceof PolpoError)) throw error;
      shown = undefined;
      output.note(block(messageOf(error)));
    }
  }
}

async function edit({ output }: CommandContext, file: string): Promise<void> {
  const { execa } = await import("execa");
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  // As in git, the variable holds a command line. Standard output may be the pipe for JSON.
  const stdio = ["inherit", output.progressStream, "inherit"] as const;
  const { failed } = await execa("sh", ["-c", `${editor} "$@"`, editor, resolve(file)], { stdio, reject: false });
  if (failed) output.note([`"${editor}" failed. Set EDITOR, or edit ${shownPath(file)} in another window.`]);
}
