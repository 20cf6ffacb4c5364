// Calls an embedder's code on a task's behalf. Whatever goes wrong in it never reads as consent.
import * as z from "zod";
import { modelRef } from "../../domain/config/agent.js";
import { type HookCall, taskFacts, type Veto } from "../../domain/extensions.js";
import type { CheckResult, ExpectationOf } from "../../domain/review/expectation.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import { createStopwatch } from "../../lib/awake.js";
import { messageOf } from "../../lib/errors.js";
import { excerpt, oneLine } from "../../lib/text.js";
import type { HooksResult } from "../../machines/task/events.js";
import type { Project, Secrets, Workspaces } from "../parts.js";
import { withinLimit } from "./time-limit.js";

type Deps = { project: Project; secrets: Secrets; workspaces: Workspaces };

/** In characters, of a veto or of a custom check's output. */
const OUTPUT_LIMIT = 8000;

const spawnReply = z
  .strictObject({ model: modelRef, instructions: z.string().max(200_000), veto: z.string() })
  .partial()
  .default({});
const completeReply = z
  .strictObject({ output: z.string().max(20_000), requireApproval: z.boolean(), veto: z.string() })
  .partial()
  .default({});
const checkReply = z.object({ passed: z.boolean(), summary: z.string().optional(), output: z.string().default("") });

export async function beforeSpawn(
  deps: Deps,
  task: TaskContext,
  model: string,
  signal: AbortSignal,
): Promise<Veto | { model: string; instructions: string[] }> {
  const plan = { model, instructions: [] as string[] };
  for (const [name, hooks] of deps.project.extensions.hooks) {
    if (!hooks.beforeSpawn) continue;
    const said = await ask(deps, task, signal, spawnReply, (call) =>
      hooks.beforeSpawn?.({ ...call, model: plan.model }),
    );
    if (said.veto !== undefined) return { veto: `The hook "${name}" vetoed its start: ${oneLine(said.veto, 1000)}` };
    if ("model" in said && said.model) plan.model = said.model;
    if ("instructions" in said && said.instructions) plan.instructions.push(said.instructions);
  }
  return plan;
}

export async function beforeComplete(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<HooksResult> {
  const changes: { output?: string; requireApproval?: boolean } = {};
  for (const [hook, hooks] of deps.project.extensions.hooks) {
    if (!hooks.beforeComplete) continue;
    const seen = { ...task, output: changes.output ?? task.output };
    const { veto, ...said } = await ask(deps, seen, signal, completeReply, (call) => hooks.beforeComplete?.(call));
    if (veto !== undefined) return { hook, veto: excerpt(veto, OUTPUT_LIMIT) };
    if ("output" in said && said.output !== undefined) changes.output = said.output;
    if ("requireApproval" in said && said.requireApproval) changes.requireApproval = true;
  }
  return changes;
}

export async function customCheck(
  deps: Deps,
  task: TaskContext,
  { name, options }: ExpectationOf<"custom">,
  signal: AbortSignal,
): Promise<CheckResult> {
  const decide = deps.project.extensions.expectationTypes.get(name);
  const stopwatch = createStopwatch();
  const said = await ask(deps, task, signal, checkReply, (call) =>
    decide?.({ ...call, options: structuredClone(options) }),
  ).finally(stopwatch.stop);
  const {
    passed,
    summary = passed ? "passed" : "failed",
    output,
  } = "veto" in said ? { passed: false, summary: said.veto, output: "" } : said;
  return {
    type: "custom",
    label: name,
    passed,
    summary: oneLine(summary, 300),
    output: excerpt(output, OUTPUT_LIMIT),
    durationMs: stopwatch.elapsed(),
  };
}

async function ask<Said>(
  deps: Deps,
  task: TaskContext,
  signal: AbortSignal,
  schema: z.ZodType<Said>,
  code: (call: HookCall) => unknown,
): Promise<Said | Veto> {
  const { dir, fetchFiles } = await deps.workspaces.open(task.spec);
  await fetchFiles?.();
  try {
    const returned = await withinLimit(deps.project.config.settings.checkTimeout, signal, (limited) =>
      code({ task: taskFacts(task), dir, signal: limited }),
    );
    const said = schema.safeParse(returned);
    return deps.secrets.redactor.deep(
      said.success ? said.data : { veto: `it returned what cannot be used: ${z.prettifyError(said.error)}` },
    );
  } catch (error) {
    return { veto: deps.secrets.redactor.text(`it failed: ${messageOf(error)}`) };
  }
}
