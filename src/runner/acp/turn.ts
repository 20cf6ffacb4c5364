import { setTimeout as sleep } from "node:timers/promises";
import {
  type ContentBlock,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
} from "@agentclientprotocol/sdk";
import * as z from "zod/mini";
import { oneLine } from "../../lib/text.js";
import { unreadMessages } from "../conversation/inbox.js";
import { failure, RunCrashed, type RunEnded } from "../ending.js";
import { aboutProgram, authFailure, describeError, unlessAborted } from "./link.js";
import { CANCELLED, decide } from "./permissions.js";
import { TranscriptRecorder } from "./recorder.js";
import type { AcpRun } from "./run.js";
import type { Session } from "./session.js";
import { TurnSpending } from "./spending.js";

const MAIL_POLL_MS = 250;
/** Time to wind down after a cancellation. With the program's exit, it stays within a pause's grace. */
const CANCEL_MS = 2000;

/** Programs take a prompt that starts so for one of their own commands. */
const COMMAND = /^\s*[/$!]/;

const answerSchema = z.object({
  stopReason: z.string(),
  usage: z.optional(z.unknown()),
  _meta: z.optional(z.unknown()),
});
type Ending = { answer?: z.infer<typeof answerSchema>; error?: unknown };

/** One prompt, from its sending to its answer. */
export class Turn {
  readonly spending: TurnSpending;
  readonly #run: AcpRun;
  readonly #session: Session;
  readonly #recorder: TranscriptRecorder;
  /** Its reason ends the run. */
  readonly #stopper = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();
  /** The last request that was refused. */
  #refusal: string | undefined;
  #isCancelled = false;
  #isOver = false;

  constructor(run: AcpRun, session: Session) {
    this.#run = run;
    this.#session = session;
    this.spending = new TurnSpending(run);
    this.#recorder = new TranscriptRecorder(run);
  }

  /** Resolves when the agent has reported, or has stopped for its mail or at a refusal. Throws whatever ends the run. */
  async take(prompt: string, attached: ContentBlock[] = []): Promise<"reported" | "stopped"> {
    const text = COMMAND.test(prompt) ? `Message:\n${prompt}` : prompt;
    const run = this.#run;
    const { link, id } = this.#session;
    const stop = AbortSignal.any([run.signal, this.#stopper.signal]);
    const ending: Promise<Ending> = link
      .call("session/prompt", { sessionId: id, prompt: [{ type: "text", text }, ...attached] }, answerSchema)
      .then(
        (answer) => ({ answer }),
        (error) => ({ error }),
      );
    const poll = setInterval(() => {
      if (this.#recorder.isWaitingForCall) run.monitor.signOfLife();
      void this.#inOrder(() => this.#recorder.settle().then(() => this.#yieldToMail()));
    }, MAIL_POLL_MS);
    const { answer, error } = await unlessAborted(ending, stop).catch(() => {
      this.#cancel();
      return Promise.race([ending, sleep<Ending>(CANCEL_MS, {})]);
    });
    clearInterval(poll);
    this.#isOver = true;
    await this.#queue;
    await this.spending.end(answer);

    // A program may answer a cancellation as if it had finished, so no such answer is a report.
    if (answer?.stopReason === "end_turn" && !this.#isCancelled && !this.#stopper.signal.aborted) {
      if (await this.#recorder.conclude(this.#refusal !== undefined)) return "reported";
      if (this.#refusal) return this.#goOnAfter(this.#refusal);
      throw failure("stuck", aboutProgram(run, "ended its turn without a word or a tool call."), true);
    }
    await this.#recorder.breakOff();
    this.#stopper.signal.throwIfAborted();
    run.signal.throwIfAborted();
    if (!answer && !(error instanceof RequestError)) {
      throw new RunCrashed(aboutProgram(run, `broke off its work: ${describeError(error)}`));
    }
    if (this.#isCancelled && (!answer || ["cancelled", "end_turn"].includes(answer.stopReason))) return "stopped";
    if (answer?.stopReason === "cancelled" && this.#refusal) return this.#goOnAfter(this.#refusal);
    if (answer) throw stopFailure(run, answer.stopReason);
    throw (
      authFailure(run, error) ?? failure("provider_error", aboutProgram(run, `failed: ${describeError(error)}`), true)
    );
  }

  hear({ sessionId, update }: SessionNotification): void {
    this.#run.monitor.signOfLife();
    if (sessionId !== this.#session.id) return;
    void this.#inOrder(async () => {
      const wasInCall = this.#recorder.isInCall;
      await this.#recorder.hear(update);
      await this.spending.hear(update);
      if (wasInCall) this.#yieldToMail();
    });
  }

  async permit({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const decision = await this.#inOrder(async () =>
      this.#isCancelled ? undefined : decide(this.#run, await this.#recorder.follow(toolCall, true), options),
    );
    this.#refusal = decision?.refusal ?? this.#refusal;
    return decision?.response ?? CANCELLED;
  }

  /** Some programs end their turn at a refusal, and wait to be told what to do instead. */
  async #goOnAfter(refusal: string): Promise<"stopped"> {
    const text = `${refusal} Do not try it again, or in another way. Do what you can without it, and then report.`;
    await this.#run.record({ type: "user", text });
    return "stopped";
  }

  /** The protocol has no message for a working agent. So its turn is cancelled between calls, and the next brings the mail. */
  #yieldToMail(): void {
    if (!this.#isOver && !this.#recorder.isInCall && unreadMessages(this.#run).length > 0) this.#cancel();
  }

  #cancel(): void {
    if (this.#isCancelled) return;
    this.#isCancelled = true;
    // A broken link shows in the prompt's answer.
    this.#session.link.agent.notify("session/cancel", { sessionId: this.#session.id }).catch(() => {});
  }

  /** Runs a step after those before it. One that throws stops the turn. */
  async #inOrder<T>(step: () => Promise<T>): Promise<T | undefined> {
    if (this.#isOver) return undefined;
    const result = this.#queue.then(step).catch((error) => {
      this.#cancel();
      this.#stopper.abort(error);
      return undefined;
    });
    this.#queue = result;
    return result;
  }
}

function stopFailure(run: AcpRun, reason: string): RunEnded {
  switch (reason) {
    case "refusal":
      return failure("provider_error", aboutProgram(run, "refused to go on. Reword the task."), false);
    case "max_tokens":
      return failure("provider_error", aboutProgram(run, "reached its limit of tokens. Split the task."), true);
    case "max_turn_requests":
      return failure("max_turns", aboutProgram(run, "reached its own limit of model calls. Split the task."), true);
    default:
      return failure(
        "runner_error",
        aboutProgram(run, `stopped unasked, with the reason "${oneLine(reason, 80)}".`),
        true,
      );
  }
}
