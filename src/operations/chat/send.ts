import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type ChatInput, type ChatOptions, type ChatReply, chatInputSchema } from "../../domain/chat.js";
import { OverBudget } from "../../domain/spend/allowance.js";
import { messageOf, PolpoError } from "../../lib/errors.js";
import { signalWithTimeout } from "../../lib/timeout-signal.js";
import { ModelError } from "../../llm/errors.js";
import { parseInput } from "../perform.js";
import { isConfirmation, statementOf } from "./consent.js";
import { converse } from "./converse.js";
import { type ChatContext, redactorOf } from "./model.js";
import { type BegunTurn, MAX_TURN_MS, type TurnEnd } from "./steps.js";
import { Turn } from "./turn.js";

const CONFIRM_WITHIN_MS = 3_600_000;
/** A turn that was just aborted needs a moment to store its end. */
const BUSY_TRIES = 10;
const BUSY_WAIT_MS = 100;

/** One turn of a chat. It runs in the caller's process, and takes the lock only for each step and tool. */
export async function send(
  context: ChatContext,
  given: unknown,
  options: ChatOptions & { signal: AbortSignal },
): Promise<ChatReply> {
  const input = parseInput("chat.send", chatInputSchema, given) as ChatInput;
  const { message, instructions, history = [] } = input;
  if (options.signal.aborted) throw explain(undefined, options.signal);
  const session = await begin(context, input);
  const signal = signalWithTimeout(MAX_TURN_MS, options.signal);
  const turn = new Turn(session, message, context.invoke, redactorOf(context), { ...options, signal });
  const end = (error?: string, rest?: Pick<TurnEnd, "pending" | "tip">) => {
    const { text, tools, exposed, plan } = turn;
    const reply = { text, tools, error };
    return context.invoke("chat.end", { id: session.id, turnId: session.turnId, exposed, plan, reply, ...rest });
  };
  try {
    options.onSession?.(session.id);
    const asked = isConfirmation(message) ? session.pending : undefined;
    if (!asked) await converse(context, session, turn, { instructions, signal });
    else if (Date.parse(asked.expiresAt) > Date.now()) await turn.runConfirmed(asked.actions);
    else turn.announce("Nothing was done: that question is over an hour old. Ask again.");
    await turn.sayIfUnsupervised();
    signal.throwIfAborted();
    if (turn.held.length > 0) turn.announce(statementOf(turn.held));
  } catch (cause) {
    const error = explain(cause, signal);
    await end(error.message).catch(context.onError);
    throw error;
  }
  const { text, tools, usage, truncated, held } = turn;
  const expiresAt = new Date(Date.now() + CONFIRM_WITHIN_MS).toISOString();
  const pending = held.length > 0 ? { actions: held, expiresAt } : undefined;
  const tip = tipOf([...history, { role: "user", text: message }, { role: "assistant", text }]);
  await end(undefined, { pending, tip });
  return { sessionId: session.id, text, tools, pending, usage, truncated };
}

async function begin({ invoke }: ChatContext, { message, sessionId, history = [] }: ChatInput): Promise<BegunTurn> {
  const known = sessionId === undefined && history.length > 0 ? { history, tip: tipOf(history) } : { sessionId };
  for (let tries = 0; ; tries++) {
    try {
      const session = (await invoke("chat.begin", {
        message,
        pid: process.pid,
        host: hostname(),
        ...known,
      })) as BegunTurn;
      // A "yes" that was sent before the question was put is no answer to it.
      return tries === 0 ? session : { ...session, pending: undefined };
    } catch (error) {
      if (!(error instanceof PolpoError && error.code === "conflict") || tries >= BUSY_TRIES) throw error;
      await sleep(BUSY_WAIT_MS);
    }
  }
}

function tipOf(messages: NonNullable<ChatInput["history"]>): string {
  const said = messages.map(({ role, text }) => [role, text.trim()]);
  return createHash("sha256").update(JSON.stringify(said)).digest("hex");
}

function explain(cause: unknown, signal: AbortSignal): PolpoError {
  if (signal.aborted) {
    return new PolpoError("aborted", "The reply was interrupted. What its tools had done stays done.", {
      cause: signal.reason,
    });
  }
  if (cause instanceof PolpoError) return cause;
  if (cause instanceof OverBudget) {
    return new PolpoError("conflict", `${cause.message} Raise the cap with \`polpo budget set\`.`, { cause });
  }
  if (!(cause instanceof ModelError)) return new PolpoError("internal", messageOf(cause), { cause });
  return new PolpoError(cause.kind === "overflow" ? "too_large" : "unreachable", cause.message, { cause });
}
