import type { Wait } from "../../domain/ports/runs.js";
import { FORMAT_VERSION } from "../../domain/storage/format.js";
import { createStopwatch } from "../../lib/awake.js";
import { createMutex } from "../../lib/mutex.js";
import { Signal } from "../../lib/signal.js";
import { oneLine } from "../../lib/text.js";
import { channelOf, type Link } from "../../stores/postgres/link.js";
import { IDENTIFIER, jobSchemaOf, LIVE_WORKERS, loadGraphile, PREFIX } from "./jobs.js";
import { isOver, type JobRow, jobRowSchema, TO_SUPERVISOR, TO_WORKER } from "./rows.js";

/** With every notification lost, a job is still seen to change within this time. */
const FRESH_MS = 1000;
/** Workers renew at least every two seconds, and have this long to do so after the supervisor has connected. */
const GRACE_MS = 4000;
/** What a worker may need to end a stubborn runner. */
const STOPPING_MS = 10_000;
const COLUMNS = Object.keys(jobRowSchema.shape).join(", ");

export interface NewJob {
  id: string;
  kind: JobRow["kind"];
  taskId: string;
  sessionId?: string;
  label?: string | null;
  /** The worker that should take it, for as long as that one lives. */
  preferredWorker?: string | null;
  body: unknown;
}

interface RunningWorker {
  name: string;
  labels: string[];
  format: number;
}

/** The supervisor's side of jobs. All goes through the connection that holds its lock, so a deposed one changes nothing. */
export class JobQueue {
  readonly #link: Link;
  readonly #jobs: string;
  readonly #onLost: (row: JobRow) => void;
  readonly #openedAt = performance.now();
  #rows = new Map<string, JobRow>();
  #readAt = Number.NEGATIVE_INFINITY;
  #maintainedAt = Number.NEGATIVE_INFINITY;
  readonly #changed = new Set<string>();
  readonly #watchers = new Map<string, Set<() => void>>();
  readonly #reading = createMutex();
  #migrated: Promise<unknown> | undefined;
  /** The running workers of any release, once they were read. */
  #workers: RunningWorker[] | undefined;

  constructor(link: Link, onLost: (row: JobRow) => void) {
    this.#link = link;
    this.#jobs = `"${jobSchemaOf(link.place)}"`;
    this.#onLost = onLost;
  }

  listen(): Promise<void> {
    return this.#link.listen(TO_SUPERVISOR, (id) => this.#markChanged(id));
  }

  /** The row and its Graphile job are made together. Does nothing if there is a job with this id. */
  async add({ id, kind, taskId, sessionId, label, preferredWorker, body }: NewJob): Promise<void> {
    await this.#migrate();
    await this.#link.query(
      `WITH new AS (
        INSERT INTO orders (id, kind, task_id, session_id, label, aim, body)
        VALUES ($1, $2, $3, $4, $5, (SELECT id FROM ${LIVE_WORKERS} AND id = $6), $7)
        ON CONFLICT DO NOTHING RETURNING *)
      SELECT ${this.#addJob()} FROM new`,
      [id, kind, taskId, sessionId, label, preferredWorker, JSON.stringify(body)],
    );
    this.#changed.add(id);
  }

  /** Every job. Only those that are known to have changed are read again, but for once a second. */
  rows(): Promise<ReadonlyMap<string, JobRow>> {
    return this.#reading(() => this.#read());
  }

  watch(id: string, onChange: () => void): () => void {
    const watchers = this.#watchers.get(id) ?? new Set();
    this.#watchers.set(id, watchers.add(onChange));
    return () => void (watchers.delete(onChange) && watchers.size === 0 && this.#watchers.delete(id));
  }

  /** Resolves once the job is gone, over, or as `isReady` wants it. */
  async until(id: string, isReady: (row: JobRow) => boolean, signal?: AbortSignal): Promise<JobRow | undefined> {
    const wakeUp = new Signal();
    const unwatch = this.watch(id, wakeUp.notify);
    signal?.addEventListener("abort", wakeUp.notify);
    try {
      for (; ; await wakeUp.wait(FRESH_MS)) {
        signal?.throwIfAborted();
        const row = (await this.rows()).get(id);
        if (!row || isOver(row) || isReady(row)) return row;
        await this.maintain();
      }
    } finally {
      unwatch();
      signal?.removeEventListener("abort", wakeUp.notify);
    }
  }

  /** Changes a job that a worker holds or is yet to take, and tells that worker. */
  async update(id: string, assignments: string, ...values: unknown[]): Promise<void> {
    await this.#link.query(
      `WITH changed AS (UPDATE orders SET ${assignments} WHERE id = $1 AND state IN ('queued', 'held') RETURNING worker_id)
      SELECT pg_notify($2, worker_id) FROM changed WHERE worker_id IS NOT NULL`,
      [id, channelOf(this.#link.place, TO_WORKER), ...values],
    );
  }

  /**
   * Withdraws a job that no worker has taken. Otherwise asks the worker to stop, and waits until it has, or is lost.
   * One that cannot hand in its work is not waited for: it ends the runner all the same, and goes on trying.
   */
  async stop(id: string): Promise<void> {
    await this.#migrate();
    await this.#link.query(
      `WITH gone AS (DELETE FROM orders WHERE id = $1 AND state = 'queued' RETURNING id)
      SELECT ${this.#jobs}.remove_job(id) FROM gone`,
      [id],
    );
    await this.update(id, "is_stopping = true");
    this.#markChanged(id);
    const stopwatch = createStopwatch();
    const limitMs = this.#link.place.leaseMs + STOPPING_MS;
    await this.until(id, ({ note }) => note !== null || stopwatch.elapsed() > limitMs).finally(stopwatch.stop);
  }

  /** Forgets a job. A run stays on record. */
  async remove(id: string): Promise<void> {
    await this.#link.query(
      `WITH gone AS (DELETE FROM orders WHERE id = $1 RETURNING *)
      INSERT INTO runs (id, task_id, session_id, worker, status, result, is_cleared)
      SELECT id, task_id, session_id, worker, status, result, true FROM gone WHERE kind = 'run' ON CONFLICT DO NOTHING`,
      [id],
    );
    this.#changed.add(id);
  }

  /** Takes jobs from workers whose lease has run out, and sees that each queued one has a Graphile job that can be taken. */
  async maintain(): Promise<void> {
    const { leaseMs } = this.#link.place;
    if (performance.now() - this.#maintainedAt < FRESH_MS) return;
    this.#maintainedAt = performance.now();
    await this.#migrate();
    this.#workers = await this.#link.query<RunningWorker>(
      "SELECT name, labels, format FROM workers WHERE alive_until > now() ORDER BY name",
    );
    if (performance.now() - this.#openedAt < Math.min(leaseMs, GRACE_MS)) return;

    // No worker could renew while the database was down.
    const lost = await this.#link.query(
      `UPDATE orders SET state = 'lost', note = 'its worker ' || worker || ' fell silent'
      WHERE state = 'held' AND lease_until < now() AND pg_postmaster_start_time() < now() - $1 * interval '1 ms'
      RETURNING ${COLUMNS}`,
      [leaseMs],
    );
    for (const row of lost.map((one) => jobRowSchema.parse(one))) {
      this.#markChanged(row.id);
      this.#onLost(row);
    }
    // Graphile would keep a dead worker's jobs locked for hours. Taking one twice is harmless, as only one worker gets the lease.
    await this.#link.query(
      `SELECT ${this.#jobs}.force_unlock_workers(array_agg(locked_by)) FROM ${this.#jobs}.jobs
      WHERE locked_at < now() - $1 * interval '1 ms'
        AND NOT EXISTS (SELECT FROM orders WHERE orders.id = jobs.key AND state IN ('held', 'ended'))`,
      [leaseMs],
    );
    await this.#link.query(
      `WITH stranded AS (
        UPDATE orders SET aim = NULL WHERE state = 'queued' AND (
          aim NOT IN (SELECT id FROM ${LIVE_WORKERS}) AND aim IS NOT NULL
          OR NOT EXISTS (SELECT FROM ${this.#jobs}.jobs WHERE key = orders.id AND task_identifier LIKE '${PREFIX}%'
            AND (attempts < max_attempts OR locked_at IS NOT NULL))
        ) RETURNING *),
      dead AS (DELETE FROM workers WHERE alive_until < now() - interval '1 day')
      SELECT ${this.#addJob()} FROM stranded`,
    );
  }

  /** As of the last reading. */
  waitingFor(taskId: string): Wait | undefined {
    const row = [...this.#rows.values()].find((one) => one.task_id === taskId && !isOver(one));
    if (row?.state !== "queued")
      return row?.note ? { waitingOn: `the worker ${row.worker}: ${oneLine(row.note, 300)}` } : undefined;
    const { label } = row;
    const worker = label ? `worker with the label "${label}"` : "worker";
    const suited = this.#workers?.filter(({ labels }) => !label || labels.includes(label));
    if (!suited || suited.some(({ format }) => format === FORMAT_VERSION)) return { waitingOn: `a free ${worker}` };
    const [older] = suited;
    if (older)
      return {
        waitingOn: `a ${worker}: ${older.name} runs an older release. Restart it with this one`,
        missing: "worker",
      };
    const command = `polpo worker${label ? ` --label ${label}` : ""}`;
    return { waitingOn: `a ${worker}: none is running. Start one with \`${command}\``, missing: "worker" };
  }

  #addJob(): string {
    return `${this.#jobs}.add_job(${IDENTIFIER}, json_build_object('id', id), job_key => id)`;
  }

  #migrate(): Promise<unknown> {
    this.#migrated ??= loadGraphile(this.#link.place).catch((error) => {
      this.#migrated = undefined;
      throw error;
    });
    return this.#migrated;
  }

  #markChanged(id: string): void {
    this.#changed.add(id);
    for (const onChange of this.#watchers.get(id) ?? []) onChange();
  }

  async #read(): Promise<Map<string, JobRow>> {
    const isAll = performance.now() - this.#readAt >= FRESH_MS;
    const ids = [...this.#changed];
    if (!isAll && ids.length === 0) return this.#rows;
    this.#changed.clear();
    const found = await this.#link.query(`SELECT ${COLUMNS} FROM orders WHERE $1 OR id = ANY($2)`, [isAll, ids]);
    if (isAll) [this.#rows, this.#readAt] = [new Map(), performance.now()];
    for (const id of ids) this.#rows.delete(id);
    for (const row of found.map((one) => jobRowSchema.parse(one))) this.#rows.set(row.id, row);
    return this.#rows;
  }
}
