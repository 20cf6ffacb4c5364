// What happens to a task's context when a person pauses it, takes it over or hands it back.

import { childId } from "../../../domain/ids.js";
import { BY_HAND_TEXT } from "../../../domain/tasks/inbox-text.js";
import type { TaskContext } from "../../../domain/tasks/task.js";
import { oneLine } from "../../../lib/text.js";
import type { TaskEventOf } from "../events.js";
import { closeRun, freshConversation, type Update, withMessage } from "./shared.js";

const MAX_QUOTE = 2000;

/** A task's own pause outlasts its mission's. */
export function recordPause(context: TaskContext, { by }: TaskEventOf<"PAUSE">): Update {
  if (context.pause === "task" || context.pause === by) return {};
  return { set: { pause: by }, emit: [changed(context, "paused")] };
}

/** The supervisor ends a run that no task owns. Its messages stay in the inbox, and the next run skips those that it read. */
export function letGoOfRun(context: TaskContext, { status }: TaskEventOf<"PAUSE" | "TAKE_OVER">): Update {
  return closeRun(context, { status, delivered: [] }, "paused");
}

export function liftPause(context: TaskContext, { at, needsSlot }: TaskEventOf<"UNPAUSE">): Update {
  return { set: { pause: needsSlot ? "lifted" : undefined, resumedAt: at }, emit: [changed(context, "resumed")] };
}

/** The person gets the latest attempt's files. A checkout belongs to a conversation, so a task without one gets one now. */
export function recordTakeover(context: TaskContext, { afresh }: TaskEventOf<"TAKE_OVER">): Update {
  const { spec, counters, pause } = context;
  const session = counters.session + 1;
  const needsSession = spec.isolated && (afresh || context.sessionId === undefined);
  return {
    set: {
      ...(afresh && freshConversation(context, true)),
      ...(needsSession && { counters: { ...counters, session }, sessionId: childId(spec.id, "s", session) }),
      takeover: "held",
      keepsWork: spec.isolated,
      pause: pause === "mission" ? pause : undefined,
      resolution: undefined,
    },
    emit: [changed(context, "taken_over")],
  };
}

/** What a person hands back is new work, with the time and the rounds of a new attempt. Nobody is told to undo it. */
export function recordHandback(context: TaskContext, { text }: TaskEventOf<"HAND_BACK">): Update {
  const anew = { fixAttempts: 0, mergeRounds: undefined, workedMs: 0, crashes: 0, restoreRounds: 1 };
  const replyTo = context.question?.callId;
  const said = [...(context.heldBack ?? []), ...context.inbox].filter(
    ({ kind }) => kind === "say" || kind === "feedback",
  );
  const next: Partial<TaskContext> =
    text === undefined
      ? // An unread message would set the agent to work again.
        { takeover: "handed_back", inbox: [], heldBack: said.length > 0 ? said : undefined }
      : {
          takeover: "past",
          ...withMessage(context, { kind: replyTo ? "answer" : "feedback", text: handbackText(text), replyTo }),
        };
  return {
    set: { ...anew, ...next, question: undefined, unanswered: undefined },
    emit: [changed(context, "handed_back")],
  };
}

export function acceptHandback(): Update {
  return { set: { takeover: "past" } };
}

/** A task that has failed is neither paused nor in a person's hands. */
export function endSteering({ takeover }: TaskContext): Update {
  return { set: { pause: undefined, takeover: takeover && "past" } };
}

/** Its work is delivered, so a task that is reopened has none to keep. Whoever wrote to its agent in vain is told. */
export function forgetSteering({ spec, heldBack = [] }: TaskContext): Update {
  return {
    set: { pause: undefined, takeover: undefined, keepsWork: undefined, heldBack: undefined },
    emit: heldBack.map(({ text }) => {
      const message = `"${spec.title}" passed as it was handed back, so its agent never read this message: "${oneLine(text, MAX_QUOTE)}". To have it done: \`polpo task reopen ${spec.id} TEXT\`.`;
      return { type: "log", data: { level: "warn", message, taskId: spec.id } };
    }),
  };
}

function handbackText(text: string): string {
  return `${BY_HAND_TEXT} They say:\n\n${text}`;
}

function changed({ spec }: TaskContext, change: string) {
  return { type: "task:updated", data: { taskId: spec.id, change } } as const;
}
