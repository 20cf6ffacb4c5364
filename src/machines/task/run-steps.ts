// What happens to a task's context as its runs start and end.
import { childId } from "../../domain/ids.js";
import { detectQuestion } from "../../domain/question/detect.js";
import type { Mail, RunOutcome, RunStatus } from "../../domain/run.js";
import type { TaskContext } from "../../domain/task.js";
import { excerpt } from "../../domain/text.js";
import { addUsage } from "../../domain/usage.js";
import type { Step } from "../step.js";
import type { Launch, Remains, TaskEventOf } from "./events.js";
import { MAX_CRASHES } from "./guards.js";

const MAX_OUTPUT = 20_000;
const MAX_FILES = 1000;

type TaskStep = Step<TaskContext>;

export function takeSlot(_: TaskContext, { limits }: TaskEventOf<"START">): TaskStep {
  return { set: { limits } };
}

/** Records the intent to run, which is stored before anything is spawned. A live run is kept, to attach to. */
export function planRun({ run, serials, sessionId, spec }: TaskContext): TaskStep {
  if (run) return {};
  const next = { ...serials, run: serials.run + 1, session: serials.session + (sessionId ? 0 : 1) };
  return {
    set: {
      serials: next,
      sessionId: sessionId ?? childId(spec.id, "s", next.session),
      run: { id: childId(spec.id, "r", next.run), resumes: sessionId !== undefined, remarkTurn: 0, classified: 0 },
      question: undefined,
      unanswered: undefined,
    },
  };
}

export function recordLaunch({ run, spec, sessionId }: TaskContext, { output }: { output: Launch }): TaskStep {
  if ("error" in output) return { set: { launchError: output.error } };
  if ("refused" in output) return { set: { setback: { ...output.refused, retryable: false } } };
  if (!run || !sessionId || run.pid === output.pid) return {};
  const about = { taskId: spec.id, agentName: spec.assignTo, runId: run.id };
  return {
    set: { run: { ...run, pid: output.pid } },
    emit: [
      { type: "agent:spawned", data: { ...about, pid: output.pid } },
      run.resumes && { type: "agent:resumed", data: { ...about, sessionId } },
    ],
  };
}

export function recordResult(context: TaskContext, { result }: TaskEventOf<"RUN_ENDED">): TaskStep {
  const { outcome } = result;
  const taskId = context.spec.id;
  const closed = closeRun(context, result, outcome.kind);
  return {
    set: { ...closed.set, crashes: 0, ...outcomeFields(outcome) },
    emit: [
      ...result.warnings.map((message) => ({ type: "log", data: { level: "warn", message, taskId } }) as const),
      ...(closed.emit ?? []),
      outcome.kind === "failed" &&
        outcome.code === "timeout" && { type: "task:timeout", data: { taskId, message: outcome.message } },
    ],
  };
}

function outcomeFields(outcome: RunOutcome): Partial<TaskContext> {
  switch (outcome.kind) {
    case "finished": {
      const output = excerpt(outcome.output, MAX_OUTPUT);
      const mayAsk = detectQuestion(output) !== "completion";
      return { output, question: mayAsk ? { text: output, source: "final" } : undefined };
    }
    case "asked":
      return { question: { text: excerpt(outcome.question, MAX_OUTPUT), source: "tool", callId: outcome.callId } };
    case "failed":
      return { setback: { code: outcome.code, message: outcome.message, retryable: outcome.retryable } };
    case "paused":
      return {};
  }
}

export function recordCrash(context: TaskContext, { output }: { output: Remains }): TaskStep {
  const crashes = (output.status?.turns ?? 0) > 0 ? 0 : context.crashes + 1;
  const cause = context.launchError ?? (output.lastWords.trim() || "it was killed, or died without a word");
  const message = `The runner ended ${MAX_CRASHES} times in a row without progress. Last: ${excerpt(cause, 2000)}`;
  const setback =
    crashes >= MAX_CRASHES ? ({ code: "runner_error", message, retryable: false } as const) : context.setback;
  const closed = closeRun(context, output, "crashed");
  return { ...closed, set: { ...closed.set, crashes, setback } };
}

export function recordStop(context: TaskContext, { output }: { output: Remains }): TaskStep {
  return closeRun(context, output, "paused");
}

export function recordOverdue({ spec }: TaskContext, { message }: TaskEventOf<"RUN_OVERDUE">): TaskStep {
  return {
    set: { setback: { code: "timeout", message, retryable: true } },
    emit: [{ type: "task:timeout", data: { taskId: spec.id, message } }],
  };
}

export function recordSpend(context: TaskContext, { usage }: TaskEventOf<"SPENT">): TaskStep {
  return { set: { usage: addUsage(context.usage, usage) } };
}

export function queueSay(context: TaskContext, { text }: TaskEventOf<"SAY">): TaskStep {
  return {
    set: withMail(context, { kind: "say", text }),
    emit: [{ type: "task:updated", data: { taskId: context.spec.id, change: "message" } }],
  };
}

export function withMail({ mail, serials, spec }: TaskContext, message: Omit<Mail, "id">): Partial<TaskContext> {
  const serial = serials.mail + 1;
  return { mail: [...mail, { id: childId(spec.id, "n", serial), ...message }], serials: { ...serials, mail: serial } };
}

/** Takes in what a run did and lets go of it. The supervisor clears it once this is stored. */
export function closeRun(
  context: TaskContext,
  { status, delivered }: { status?: RunStatus; delivered: string[] },
  outcome: RunOutcome["kind"] | "crashed",
): TaskStep {
  const { run, spec } = context;
  const filesCreated = union(context.filesCreated, status?.activity.filesCreated);
  const created = new Set(filesCreated);
  return {
    set: {
      run: undefined,
      launchError: undefined,
      workedMs: context.workedMs + (status?.workedMs ?? 0),
      mail: context.mail.filter((mail) => !delivered.includes(mail.id)),
      filesCreated,
      filesEdited: union(context.filesEdited, status?.activity.filesEdited).filter((file) => !created.has(file)),
    },
    emit: [
      run?.pid !== undefined && {
        type: "agent:finished",
        data: { taskId: spec.id, agentName: spec.assignTo, runId: run.id, outcome },
      },
    ],
  };
}

function union(known: string[], more: string[] = []): string[] {
  return [...new Set([...known, ...more])].slice(0, MAX_FILES);
}
