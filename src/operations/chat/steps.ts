// The parts of a turn that need the store, done by whoever holds the lock. They are not in the registry, so no
// interface can store a pending action that the person was never shown.
import { hostname } from "node:os";
import * as z from "zod";
import type { Budgets, Project, Secrets, Store, WorkQueue, Writer } from "../../actors/parts.js";
import {
  type ChatMessage,
  chatInputSchema,
  chatMessageSchema,
  MAX_CHAT_MESSAGE,
  type SessionRecord,
  sessionRecordSchema,
} from "../../domain/chat.js";
import { newId } from "../../domain/ids.js";
import type { Allowance } from "../../domain/spend/allowance.js";
import { PolpoError, systemCode } from "../../lib/errors.js";
import { excerpt, oneLine } from "../../lib/text.js";
import { iso } from "../../lib/time.js";
import type { Lookup } from "../lookup.js";
import { findSession } from "./sessions.js";

type Deps = {
  project: Project;
  secrets: Secrets;
  writer: Writer;
  work: WorkQueue;
  budgets: Budgets;
  store: Store;
  lookup: Lookup;
};

export const MAX_TURN_MS: number = 30 * 60_000;
/** A session is one record, written twice a turn. These bound what that costs. */
const KEPT_MESSAGES = 200;
const KEPT_CHARACTERS = 250_000;
/** How many of the newest sessions a stateless client's history is looked for in. */
const RECOGNISED = 100;

const BROKE_OFF = "(This reply broke off. Some of its calls may have run, so look before repeating any.)";

const beginSchema = chatInputSchema.extend({
  pid: z.int().min(1),
  host: z.string().optional(),
  tip: z.string().optional(),
});
const endSchema = sessionRecordSchema
  .pick({ id: true, exposed: true, plan: true, tip: true, pending: true })
  .extend({ turnId: z.string(), reply: chatMessageSchema.omit({ at: true, role: true }) });
export type TurnEnd = z.infer<typeof endSchema>;

/** The session with the new message in it. Its `pending` is handed over here once, and is no longer stored. */
export type BegunTurn = SessionRecord & { turnId: string };

export function performChatStep(deps: Deps, step: string, input: unknown): Promise<BegunTurn | Allowance | null> {
  return deps.work.exclusive(async () => {
    await deps.budgets.collectSpend();
    await deps.writer.commit("The chat cannot go on.");
    if (step === "chat.allowance") return deps.budgets.allowance({});
    const result = await (step === "chat.begin"
      ? begin(deps, beginSchema.parse(input))
      : end(deps, endSchema.parse(input)));
    await deps.writer.commit("The chat cannot go on.");
    return result;
  });
}

async function begin(deps: Deps, input: z.infer<typeof beginSchema>): Promise<BegunTurn> {
  const { message, sessionId, history = [], tip, pid, host } = input;
  const known = sessionId === undefined ? await recognise(deps, tip) : await findSession(deps, sessionId);
  if (known && isBusy(known)) {
    throw new PolpoError("conflict", `The session ${known.id} is still answering a message. Wait for that reply.`);
  }
  const session = known?.turn
    ? add(deps, known, { role: "assistant", text: BROKE_OFF })
    : (known ?? create(deps, history, message));
  const turn = { id: newId("turn"), pid, host, until: Date.now() + MAX_TURN_MS };
  const stored = add(deps, { ...session, turn, pending: undefined, tip: undefined }, { role: "user", text: message });
  return { ...stored, pending: session.pending, turnId: turn.id };
}

async function end(deps: Deps, { id, turnId, reply, ...rest }: TurnEnd): Promise<null> {
  const session = await deps.store.get("sessions", id);
  // A session that was deleted meanwhile stays deleted.
  if (session?.turn?.id !== turnId) return null;
  add(deps, { ...session, ...deps.secrets.redactor.deep(rest), turn: undefined }, { role: "assistant", ...reply });
  return null;
}

async function recognise(deps: Deps, tip: string | undefined): Promise<SessionRecord | undefined> {
  for (let seen = 0, after: string | undefined; tip !== undefined && seen < RECOGNISED; seen++) {
    const [record] = await deps.store.page("sessions", { order: "newest", limit: 1, after });
    if (!record || record.tip === tip) return record;
    after = record.id;
  }
  return undefined;
}

function create(deps: Deps, history: Pick<ChatMessage, "role" | "text">[], message: string): SessionRecord {
  const [id, at] = [newId("chat"), now(deps)];
  const title = oneLine(deps.secrets.redactor.text(history.find(({ role }) => role === "user")?.text ?? message), 80);
  deps.writer.emit({ type: "session:created", data: { sessionId: id, title } });
  return {
    id,
    status: "stored",
    title,
    createdAt: at,
    updatedAt: at,
    messageCount: history.length,
    messages: history.slice(-KEPT_MESSAGES).map((one) => storable(deps, one)),
    // Nobody knows where replies that were not made here got their words.
    exposed: history.some(({ role }) => role === "assistant"),
  };
}

function add(deps: Deps, session: SessionRecord, message: Omit<ChatMessage, "at">): SessionRecord {
  const all = [...session.messages, storable(deps, message)].slice(-KEPT_MESSAGES);
  let room = KEPT_CHARACTERS;
  const lastDropped = all.findLastIndex(({ text }) => {
    room -= text.length;
    return room < 0;
  });
  const messageCount = session.messageCount + 1;
  const record = { ...session, messages: all.slice(lastDropped + 1), messageCount, updatedAt: now(deps) };
  deps.writer.put({ collection: "sessions", record });
  deps.writer.emit({
    type: "message:added",
    data: { sessionId: session.id, role: message.role, number: messageCount },
  });
  return record;
}

function storable(deps: Deps, message: Omit<ChatMessage, "at">): ChatMessage {
  const clean = deps.secrets.redactor.deep(message);
  return { ...clean, text: excerpt(clean.text, MAX_CHAT_MESSAGE), at: now(deps) };
}

function isBusy({ turn }: SessionRecord): boolean {
  if (!turn || turn.until < Date.now()) return false;
  // A process on another machine cannot be looked for.
  if (turn.host !== undefined && turn.host !== hostname()) return true;
  try {
    return process.kill(turn.pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

function now(deps: Deps): string {
  return iso(deps.project.clock.now());
}
