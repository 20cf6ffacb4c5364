import fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { OUTBOX_ID, outboxPlaceSchema } from "../../domain/events/notification.js";
import { taskIdOf } from "../../domain/ids.js";
import { type Checkouts, type OldWork, SHARED_BRANCH } from "../../domain/ports/checkouts.js";
import type { RunStore } from "../../domain/ports/runs.js";
import type { Snapshots } from "../../domain/ports/snapshots.js";
import type { Freed, Store } from "../../domain/ports/store.js";
import { RECEIPT_LIFE_MS } from "../../domain/storage/receipt.js";
import type { RecordOf } from "../../domain/storage/records.js";
import { hasLandedAll, movedAt } from "../../domain/tasks/queries.js";
import { hasEnded } from "../../domain/tasks/task.js";
import { pagesOf } from "../../stores/pages.js";
import { neededAttachments } from "./clean-attachments.js";
import { setAsideFiles } from "./set-aside.js";

/** Conversations or records looked at between two turns of the event loop, so that a supervisor goes on answering. */
const BATCH = 100;
/** For records that may each be megabytes. */
const LARGE_BATCH = 10;

export interface CleanOptions {
  store: Store;
  runs: RunStore;
  checkouts: Checkouts;
  snapshots: Snapshots;
  /** Stages the removal with the one writer. The caller commits it. */
  remove(collection: Prunable, id: string): void;
  now: number;
  stateDir: string;
  /** Epoch ms. */
  before: number;
  dryRun: boolean;
  /** Whether to remove old refs even if their work is nowhere else. */
  unlanded: boolean;
}

type Prunable = "notifications" | "receipts" | "attachments";
type Refs = Awaited<ReturnType<Checkouts["prune"]>>;

/** Prunes history. The caller holds the lock, has stored all changes, and lets no task be retried meanwhile. */
export async function clean(options: CleanOptions): Promise<
  Record<"transcripts" | "events" | "notifications" | "attachments" | "damaged" | "checkouts" | "snapshots", Freed> & {
    refs: Refs;
  }
> {
  const { store, runs, stateDir, before, dryRun } = options;
  const missions = (await store.live("missions")).filter(({ status }) => status === "active");
  const unfinished = [...(await store.live("tasks")), ...missions];
  const needed = new Set([
    ...unfinished.map(({ id }) => id),
    ...missions.flatMap(({ taskIds }) => taskIds),
    // A runner may still be on its way out.
    ...(await runs.list()).map(taskIdOf),
  ]);

  const transcripts = await pruneTranscripts(options, needed);
  const workplaces = await pruneWorkspaces(options, needed);
  const refs = await pruneRefs(options, needed);
  const oldestWork = unfinished.reduce((oldest, { createdAt }) => Math.min(oldest, createdAt), before);
  const events = await store.pruneEvents({ before: Math.min(oldestWork, await unreadSince(store)), dryRun });
  const files = setAsideFiles(stateDir).filter(({ at, owner }) => at < before && !needed.has(owner));
  if (!dryRun) for (const { path } of files) fs.rmSync(path, { force: true, recursive: true });
  const notifications = await pruneRecords(options, "notifications", ({ endedAt = before }) => endedAt < before);
  await pruneRecords(options, "receipts", ({ at }) => at < options.now - RECEIPT_LIFE_MS);
  const attachments = await pruneAttachments(options);
  return { transcripts, events, notifications, attachments, damaged: total(files), ...workplaces, refs };
}

async function pruneWorkspaces(
  { store, checkouts, snapshots, stateDir, before, dryRun }: CleanOptions,
  needed: Set<string>,
): Promise<{ checkouts: Freed; snapshots: Freed }> {
  const damaged = damagedSince(stateDir, before);
  async function oldOf(taskIds: string[]): Promise<string[]> {
    const old: string[] = [];
    for (const id of taskIds.filter((one) => !needed.has(taskIdOf(one)))) {
      const task = await store.get("tasks", id);
      if (task ? endedBefore(task, before) : !damaged.has(id)) old.push(id);
    }
    return old;
  }
  const folders = await oldOf((await checkouts.kept()).flatMap(({ taskId, dir }) => (dir ? taskId : [])));
  const records = await oldOf(await snapshots.list("all"));
  return {
    checkouts: folders.length > 0 ? await checkouts.remove(folders, { dryRun }) : total([]),
    snapshots: { count: records.length, bytes: await snapshots.drop(records, { dryRun }) },
  };
}

function pruneRefs(
  { store, checkouts, stateDir, before, dryRun, unlanded }: CleanOptions,
  needed: Set<string>,
): Promise<Refs> {
  const damaged = damagedSince(stateDir, before);
  const old: OldWork = {
    before,
    async task(id) {
      if (needed.has(id) || damaged.has(id)) return undefined;
      const task = await store.get("tasks", id);
      if (!task) return "gone";
      if (endedBefore(task, before)) return hasLandedAll(task.snapshot.context) ? "landed" : "ended";
    },
    async branch(id) {
      if (id === SHARED_BRANCH || needed.has(id) || damaged.has(id)) return undefined;
      const mission = await store.get("missions", id);
      if (!mission) return "gone";
      // The tasks of a failed mission may be retried, and must then find its branch.
      if (mission.status === "completed" && (mission.endedAt ?? before) < before) return "ended";
    },
  };
  return checkouts.prune(old, { dryRun, unlanded });
}

async function pruneAttachments(options: CleanOptions): Promise<Freed> {
  const { store, before } = options;
  if (!(await store.countEnded("attachments")).stored) return total([]);
  const needed = await neededAttachments(store, before);
  return pruneRecords(options, "attachments", ({ id, at }) => at <= before && !needed.has(id));
}

async function pruneRecords<C extends Prunable>(
  { store, remove, dryRun }: CleanOptions,
  collection: C,
  isOld: (record: RecordOf<C>) => boolean,
): Promise<Freed> {
  const old: { id: string; bytes: number }[] = [];
  const limit = collection === "attachments" ? LARGE_BATCH : BATCH;
  for await (const page of pagesOf(store, collection, { limit, order: "oldest" })) {
    for (const record of page.filter(isOld))
      old.push({ id: record.id, bytes: Buffer.byteLength(JSON.stringify(record)) });
    await setImmediate();
  }
  if (!dryRun) for (const { id } of old) remove(collection, id);
  return total(old);
}

/** The time of the oldest event that the notification rules have yet to see. */
async function unreadSince(store: Store): Promise<number> {
  const place = outboxPlaceSchema.safeParse((await store.get("meta", OUTBOX_ID))?.value).data;
  const [first] = place ? await store.events({ after: place.cursor, limit: 1 }) : [];
  return first ? Date.parse(first.at) : Number.POSITIVE_INFINITY;
}

async function pruneTranscripts(
  { store, runs, stateDir, before, dryRun }: CleanOptions,
  needed: Set<string>,
): Promise<Freed> {
  type Conversations = Awaited<ReturnType<RunStore["conversations"]>>;
  const old: Conversations = [];
  const ownerless: Conversations = [];
  for (const [index, conversation] of (await runs.conversations()).entries()) {
    if (index % BATCH === 0) await setImmediate();
    const taskId = taskIdOf(conversation.sessionId);
    if (needed.has(taskId)) continue;
    const task = await store.get("tasks", taskId);
    if (!task) ownerless.push(conversation);
    else if (!conversation.isPruned && endedBefore(task, before)) old.push(conversation);
  }
  const damaged = damagedSince(stateDir, before);
  const deleted = ownerless.filter(({ sessionId }) => !damaged.has(taskIdOf(sessionId)));
  if (!dryRun) {
    await runs.prune(
      deleted.map(({ sessionId }) => sessionId),
      { forget: true },
    );
    await runs.prune(
      old.map(({ sessionId }) => sessionId),
      { forget: false },
    );
  }
  return total([...old, ...deleted.filter(({ isPruned }) => !isPruned)]);
}

function endedBefore(record: RecordOf<"tasks">, time: number): boolean {
  return hasEnded(record.status) && movedAt(record) < time;
}

/** A task whose record was set aside was not deleted: what it left stays for as long as that file does. */
function damagedSince(stateDir: string, time: number): Set<string> {
  return new Set(setAsideFiles(stateDir).flatMap(({ owner, at }) => (at < time ? [] : owner)));
}

function total(items: { bytes: number }[]): Freed {
  return { count: items.length, bytes: items.reduce((sum, { bytes }) => sum + bytes, 0) };
}
