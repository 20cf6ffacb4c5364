import { setTimeout as sleep } from "node:timers/promises";
import type { Core } from "../actors/core.js";
import { introduceAll } from "../actors/introductions.js";
import { standDown, supervise } from "../actors/lifecycle.js";
import type { Config } from "../domain/config.js";
import { messageOf, PolpoError } from "../domain/errors.js";
import { perform } from "../operations/perform.js";
import type { CallOptions } from "../operations/registry.js";
import { acquireLock, callHolder, type Holder } from "../stores/lock/lock.js";
import { withCreateHooks } from "./create-hooks.js";
import { CLOSING, openSession, type Request, requestSchema, type Session, type Setting } from "./session.js";

const RETRY_MS = 15;
/** How long another process may hold the lock for one operation. */
const PATIENCE_MS = 60_000;
/** Operations that take minutes and need no store. With no supervisor, they run once the lock is given up again. */
const LOCK_FREE = new Set(["missions.plan"]);

/** Gets each operation to whoever may do it: this supervisor, another one, or this process under the lock. */
export class Connection {
  #setting: Setting;
  #session: Session | undefined;
  /** Taking and giving up the lock happen one at a time. */
  #turn: Promise<unknown> = Promise.resolve();
  /** Aborts the lock-free operations under way, which no session's closing reaches. */
  readonly #lockFree = new Set<AbortController>();

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  get config(): Config {
    const config = this.#session?.core.config ?? this.#setting.config;
    if (config instanceof PolpoError) throw config;
    return config;
  }

  /** Resolves with whether it was this call that started the supervisor. */
  start(): Promise<boolean> {
    return this.#inTurn(() => this.#start());
  }

  async #start(): Promise<boolean> {
    if (this.#session) return false;
    for (const patience = new Patience(); ; ) {
      const attempt = await acquireLock(this.#setting.paths.state, "supervisor");
      if ("holder" in attempt) {
        if (attempt.holder.role === "supervisor") throw lockedBy(attempt.holder);
        await patience.wait(attempt.holder);
        continue;
      }
      const session = await openSession(this.#setting, attempt.lock, () => void this.#inTurn(() => this.#startOver()));
      await supervise(session.core).catch(async (error) => {
        await session.close();
        throw error;
      });
      if (this.#setting.inspect) introduceAll(session.core);
      attempt.lock.serve((request, signal) => session.perform(requestSchema.parse(request), signal));
      this.#session = session;
      return true;
    }
  }

  /** The lock was deleted under this supervisor. It drops what it knows, and contends for the lock like any other. */
  async #startOver(): Promise<void> {
    const session = this.#session;
    if (!session || session.core.ports.holdsLock()) return;
    const { paths, publish, clock } = this.#setting;
    const report = (message: string) =>
      publish({ type: "log", at: new Date(clock.now()).toISOString(), data: { level: "error", message } });
    report(
      `Files in ${paths.state} were deleted, as \`git clean -x\` does. The supervisor starts over from what is left.`,
    );
    this.#session = undefined;
    session.core.supervisingSince = undefined;
    await this.#close(session)
      .then(() => this.#start())
      .catch((error) => report(messageOf(error)));
  }

  stop(options: { keepRunners: boolean }): Promise<void> {
    return this.#inTurn(async () => {
      for (const controller of this.#lockFree) controller.abort();
      const session = this.#session;
      if (!session) return;
      try {
        await standDown(session.core, options);
      } finally {
        this.#session = undefined;
        await this.#close(session);
      }
    });
  }

  async invoke(
    operation: string,
    input: unknown,
    { signal = new AbortController().signal, idempotencyKey }: CallOptions = {},
  ): Promise<unknown> {
    const { extensions, env } = this.#setting;
    const prepared = await withCreateHooks([...extensions.hooks], operation, asJson(operation, input));
    const request = {
      operation,
      input: asJson(operation, prepared),
      hooked: [...extensions.hooks.keys()],
      fromTask: env.POLPO_TASK_ID,
      idempotencyKey,
    };
    for (const patience = new Patience(); ; await patience.wait()) {
      if (signal.aborted) throw new PolpoError("aborted", `${operation} was aborted.`, { cause: signal.reason });
      const reply = await this.#deliver(request, signal);
      // Through JSON here too, so that a reply is the same wherever it was made, and shares nothing with the supervisor.
      if (reply !== CLOSING) return asJson(operation, reply);
    }
  }

  async #deliver(request: Request, signal: AbortSignal): Promise<unknown> {
    if (this.#session) return this.#session.perform(request, signal);
    const { state } = this.#setting.paths;
    const local = await this.#inTurn(async (): Promise<{ reply: unknown } | undefined> => {
      if (this.#session) return { reply: CLOSING };
      const attempt = await acquireLock(state, "operation");
      if ("holder" in attempt) return attempt.holder.role === "supervisor" ? undefined : { reply: CLOSING };
      const session = await openSession({ ...this.#setting, inspect: undefined }, attempt.lock);
      if (LOCK_FREE.has(request.operation)) {
        await session.close();
        // Not awaited, so that the turn ends too.
        return { reply: this.#performLockFree(session.core, request, signal) };
      }
      try {
        return { reply: await session.perform(request, signal) };
      } finally {
        await this.#close(session);
      }
    });
    return (local ?? (await callHolder(state, request, { signal })) ?? { reply: CLOSING }).reply;
  }

  /** The core is closed: its store refuses every call. Its ledger, which needs no lock, still books what is spent. */
  async #performLockFree(core: Core, { operation, input }: Request, signal: AbortSignal): Promise<unknown> {
    const controller = new AbortController();
    this.#lockFree.add(controller);
    try {
      return await perform(core, operation, input, { signal: AbortSignal.any([signal, controller.signal]) });
    } finally {
      this.#lockFree.delete(controller);
    }
  }

  /** A configuration that the session read again holds for the next one too. */
  #close(session: Session): Promise<void> {
    this.#setting = { ...this.#setting, config: session.core.config };
    return session.close();
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }
}

/** Counts tries, not time, so that a host's sleep does not use it up. */
class Patience {
  #tries = PATIENCE_MS / RETRY_MS;

  async wait(holder?: Holder): Promise<void> {
    if (--this.#tries > 0) return sleep(RETRY_MS * (0.5 + Math.random()));
    const who = holder ? `Process ${holder.pid}` : "Another polpo command";
    throw new PolpoError(
      "locked",
      `${who} has held the project's lock for over a minute. If it is suspended, resume or end it.`,
    );
  }
}

function lockedBy({ pid, since }: Holder): PolpoError {
  return new PolpoError(
    "locked",
    `Another supervisor (pid ${pid}, since ${since}) has this project. Operations reach it without start(); stop it to take over.`,
  );
}

function asJson(operation: string, value: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(value) ?? "null");
  } catch (error) {
    throw new PolpoError("invalid_input", `${operation} takes plain JSON data: ${messageOf(error)}`);
  }
}
