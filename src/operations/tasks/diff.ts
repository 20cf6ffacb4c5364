import * as z from "zod";
import type { Checkouts, Project, Secrets, Snapshots, Store } from "../../actors/parts.js";
import { changeIn } from "../../domain/ports/checkouts.js";
import type { TaskContext, TaskRecord } from "../../domain/tasks/task.js";
import { type TaskDiff, taskDiffSchema } from "../../domain/views.js";
import { PolpoError } from "../../lib/errors.js";
import { excerpt } from "../../lib/text.js";
import { defineOperation, taskRef } from "../define.js";
import type { Lookup } from "../lookup.js";
import { type ReviewedChange, reviewedPatch } from "./reviewed-change.js";

export type DiffDeps = { project: Project; secrets: Secrets; snapshots: Snapshots; checkouts: Checkouts };

const DEFAULT_LIMIT = 1_000_000;
const MAX_LIMIT = 8_000_000;
const SHARED = "Other tasks worked in the same folder meanwhile, so this may hold their changes too.";

type Read = Pick<TaskDiff, "source" | "patch" | "note"> & { truncated: boolean };

export const maxLengthField = z
  .int()
  .min(1)
  .max(MAX_LIMIT)
  .default(DEFAULT_LIMIT)
  .describe("The most characters of the patch to return");

export const diffOperation = defineOperation({
  summary: "Show what a task changed, whether it has landed, is kept or is still being made",
  effect: "read",
  input: z.strictObject({
    id: taskRef,
    maxLength: maxLengthField,
    since: z
      .enum(["start", "feedback"])
      .default("start")
      .describe("`feedback` gives only what changed since a person last sent it back or reopened it"),
  }),
  output: taskDiffSchema,
  async handle(deps: DiffDeps & { lookup: Lookup; store: Store }, { id, maxLength, since }) {
    const record = await deps.lookup.task(id);
    const task = record.snapshot.context;
    const earlier = await reviewedPatch(deps.store, task);
    // The whole change of a follow-up in a checkout is what it did since.
    if (since === "start" || (earlier === undefined && task.landed?.commits.length)) {
      return { ...(await readChange(deps, record, maxLength)), ...(earlier !== undefined && { hasFeedback: true }) };
    }
    const diff = await readChange(deps, record, MAX_LIMIT);
    if (earlier === undefined || diff.cut) {
      const why = diff.cut ? "is too long to compare" : "was not sent back, or the version that was is not kept";
      throw new PolpoError("conflict", `The change of "${task.spec.title}" ${why}. Read it from its start.`);
    }
    const { interdiff } = await import("../../domain/review/interdiff.js");
    const { patch, uncompared } = interdiff(earlier, diff.patch);
    const notes = [
      diff.note,
      patch === "" && "Nothing has changed since the feedback.",
      uncompared.length > 0 &&
        `These cannot be compared with the earlier version, and are shown whole: ${excerpt(uncompared.join(", "), 2000)}.`,
    ];
    const shown = redactedPatch(deps.secrets, patch.slice(0, maxLength), patch.length > maxLength);
    const note = notes.filter(Boolean).join(" ") || undefined;
    return { ...diff, ...shown, redacted: diff.redacted, note, hasFeedback: true };
  },
});

/** The change that a person is about to give feedback on. That it cannot be read never holds the feedback up. */
export function changeUnderReview(deps: DiffDeps, record: TaskRecord): Promise<ReviewedChange> {
  return readChange(deps, record, MAX_LIMIT).catch(() => ({ patch: "", cut: true }));
}

async function readChange(deps: DiffDeps, record: TaskRecord, maxLength: number): Promise<TaskDiff> {
  const task = record.snapshot.context;
  await deps.secrets.readFiles(deps.project);
  const { truncated: cut, ...read }: Read =
    record.startedAt === undefined
      ? { source: "none", patch: "", truncated: false, note: "It has not started." }
      : await (task.spec.isolated ? fromCheckouts : fromFolder)(deps, task, maxLength);
  return { taskId: record.id, ...task.landing, ...read, ...redactedPatch(deps.secrets, read.patch, cut) };
}

export function redactedPatch(
  { redactor }: Secrets,
  text: string,
  cut: boolean,
): Pick<TaskDiff, "patch" | "cut" | "redacted"> {
  // A cut within a line could leave the start of a secret, which is no longer recognised.
  const whole = cut ? text.slice(0, text.lastIndexOf("\n") + 1) : text;
  const patch = redactor.text(whole);
  return { patch, cut, redacted: patch !== whole };
}

async function fromCheckouts(deps: DiffDeps, { spec, landing, landed }: TaskContext, limit: number): Promise<Read> {
  const earlier = landed?.commits.flatMap((commit) => (commit === landing?.commit ? [] : commit.slice(0, 12))) ?? [];
  if (landing && !landing.commit) return { source: "landed", patch: "", truncated: false };
  return {
    source: landing ? "landed" : "checkout",
    note: earlier.length > 0 ? `It was reopened. Its earlier work is in ${earlier.join(", ")}.` : undefined,
    ...(await deps.checkouts.diff(
      spec.id,
      landing?.commit === undefined ? undefined : changeIn(landing.commit),
      limit,
    )),
  };
}

async function fromFolder(deps: DiffDeps, task: TaskContext, limit: number): Promise<Read> {
  const diff = await deps.snapshots.diff(task.spec.id, limit);
  if (diff) return { source: "folder", ...diff, note: task.overlapped ? SHARED : undefined };
  const files = new Set([
    ...task.filesCreated,
    ...task.filesEdited,
    ...Object.values(task.changes?.files ?? {}).flat(),
  ]);
  const names = files.size > 0 ? ` It changed ${excerpt([...files].join(", "), 2000)}.` : "";
  return {
    source: "folder",
    patch: "",
    truncated: false,
    note: `There is no snapshot of the folder to compare with.${names}`,
  };
}
