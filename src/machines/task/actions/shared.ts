// Changes to a task's context that several actions share.

import type { PendingApproval } from "../../../domain/approvals/approval.js";
import { gateKey } from "../../../domain/approvals/gates.js";
import type { NewEvent } from "../../../domain/events/events.js";
import { childId } from "../../../domain/ids.js";
import { extractQuestion } from "../../../domain/question/extract.js";
import { wholeProofOf } from "../../../domain/review/outcome.js";
import type { InboxMessage, RunOutcome, RunStatus } from "../../../domain/runs/run.js";
import { landedCommits } from "../../../domain/tasks/queries.js";
import { type Fallback, resultOf, type TaskContext } from "../../../domain/tasks/task.js";
import { excerpt } from "../../../lib/text.js";

const MAX_FILES = 1000;
const MAX_FROM_PEOPLE = 20;
const MAX_MESSAGE = 4000;

/** What an action does, as data: the context fields that it sets and the events that it emits. */
export interface Update {
  set?: Partial<TaskContext>;
  emit?: (NewEvent | false | undefined)[];
}

export function withMessage(
  { inbox, counters, spec }: TaskContext,
  message: Omit<InboxMessage, "id">,
): Partial<TaskContext> {
  const serial = counters.message + 1;
  return {
    inbox: [...inbox, { id: childId(spec.id, "n", serial), ...message }],
    counters: { ...counters, message: serial },
  };
}

/** Takes in what a run did and lets go of it. The supervisor clears it once this is stored. */
export function closeRun(
  context: TaskContext,
  { status, delivered }: { status?: RunStatus; delivered: string[] },
  outcome: RunOutcome["kind"] | "crashed",
): Update {
  const { run, spec } = context;
  const filesCreated = union(context.filesCreated, status?.activity.filesCreated);
  const created = new Set(filesCreated);
  const read = context.inbox.filter(({ id }) => delivered.includes(id));
  // An answer only lets a round go on. Any other message to an agent that has reported opens a new one.
  const openedRound = read.some(({ kind }) => (kind === "say" ? run?.resumes : kind !== "answer"));
  const said = read.flatMap(({ kind, text }) =>
    kind === "say" || kind === "feedback" ? excerpt(text, MAX_MESSAGE) : [],
  );
  return {
    set: {
      run: undefined,
      launchError: undefined,
      workedMs: context.workedMs + (status?.workedMs ?? 0),
      inbox: context.inbox.filter(({ id }) => !delivered.includes(id)),
      ...(said.length > 0 && { fromPeople: [...(context.fromPeople ?? []), ...said].slice(-MAX_FROM_PEOPLE) }),
      earlierReport: openedRound ? context.output : context.earlierReport,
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

export function union(known: string[], more: string[] = []): string[] {
  return [...new Set([...known, ...more])].slice(0, MAX_FILES);
}

/** An automatic gate asks nobody, so nobody hears of it until it has decided. */
export function request(
  { counters, spec }: TaskContext,
  about: Omit<PendingApproval, "id">,
  more: Partial<TaskContext> = {},
): Update {
  const serial = counters.approval + 1;
  const id = childId(spec.id, "a", serial);
  const { kind, reason, gate } = about;
  return {
    set: { ...more, counters: { ...counters, approval: serial }, approval: { id, ...about } },
    emit: [
      !gate?.require && {
        type: "approval:requested",
        data: { approvalId: id, taskId: spec.id, kind, reason, gate: gate?.name },
      },
    ],
  };
}

/** A new attempt. Automatic gates decide on it anew, since its agent and its count of retries may have changed. */
export function freshConversation(context: TaskContext, keepWork?: boolean): Partial<TaskContext> {
  const { inbox, limits, passedGates, spec } = context;
  // What a person made by hand stays in the checkout.
  const keepsWork = (spec.isolated && (keepWork ?? context.takeover !== undefined)) || undefined;
  const automatic = limits.gates?.filter((gate) => gate.require).map(gateKey);
  return {
    passedGates: passedGates?.filter((key) => !automatic?.includes(key)),
    sessionId: undefined,
    earlierReport: undefined,
    restoreRounds: undefined,
    keepsWork,
    merge: keepsWork && context.merge,
    mergeRounds: undefined,
    landsAlone: undefined,
    // A checkout is replaced by a clean one. In the project's own folder the changes stay, with all that is known of them.
    ...(spec.isolated &&
      !keepsWork && { changes: undefined, acceptedFlags: undefined, filesCreated: [], filesEdited: [] }),
    fixAttempts: 0,
    workedMs: 0,
    crashes: 0,
    // Answers and feedback reach the new conversation through its first message.
    inbox: inbox.filter((message) => message.kind === "say"),
  };
}

/** A done task takes up new work, with every allowance anew. With isolation that is a further commit, from the branch's tip. */
export function reopened(context: TaskContext, afresh = false): Partial<TaskContext> {
  const { spec, filesCreated, filesEdited } = context;
  const commits = landedCommits(context);
  return {
    ...freshConversation(context, false),
    sessionId: afresh ? undefined : context.sessionId,
    ...(spec.isolated && {
      landed: { commits, filesCreated, filesEdited, folder: context.landing?.folder },
      landing: undefined,
    }),
    wasDone: true,
    isEdited: undefined,
    checks: [],
    proof: undefined,
    earlierProof: wholeProofOf(context),
    retries: 0,
    questionRounds: 0,
  };
}

export function fallbackOf(context: TaskContext): Fallback {
  const { description, expectations, attachments, readOnly } = context.spec;
  return {
    runsBefore: context.counters.run,
    before: resultOf(context),
    description,
    expectations,
    attachments,
    readOnly,
  };
}

/** What was approved belongs to the old description. So it starts over, gates first. */
export function redescribed({ spec, rewrites = [] }: TaskContext, after: string, reason: string): Partial<TaskContext> {
  return {
    spec: { ...spec, description: after },
    rewrites: [...rewrites, { before: spec.description, after, reason }],
    passedGates: undefined,
  };
}

/** The question as people see it. */
export function questionOf({ question }: TaskContext): string {
  if (!question) return "";
  return question.source === "tool" ? question.text : question.gist?.trim() || extractQuestion(question.text);
}
