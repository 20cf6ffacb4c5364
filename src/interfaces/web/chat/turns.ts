// Replies under way live outside React, so that one goes on, and can be stopped, after a visit to another page.
import { useSyncExternalStore } from "react";
import type { Client } from "../../client/index.js";
import { keep, kept } from "../compose/use-kept.js";
import { createNotifier } from "../live/notifier.js";
import { href } from "../shell/route.js";

export interface Turn {
  message: string;
  /** How many messages the session had before. */
  countBefore: number;
  text: string;
  tools: string[];
  /** Unset once it has ended. */
  stop?(): void;
  isStored?: boolean;
  truncated?: boolean;
  error?: unknown;
}

const MOST_ENDED = 20;
/** The latest turn of each session. A chat that has no session yet is under "". */
const turns = new Map<string, Turn>();
const { subscribe, notify } = createNotifier();

export function useTurn(sessionId = ""): Turn | undefined {
  return useSyncExternalStore(subscribe, () => turns.get(sessionId));
}

export function typedKey(sessionId = ""): string {
  return `chat:${sessionId}`;
}

/** Never rejects: an error goes into the turn, and a message that was not stored goes back into the box. */
export async function startTurn(
  client: Client,
  sessionId: string | undefined,
  message: string,
  countBefore: number,
): Promise<void> {
  let key = sessionId ?? "";
  if (turns.get(key)?.stop) return;
  for (const [id] of [...turns].filter(([, { stop }]) => !stop).slice(0, -MOST_ENDED)) turns.delete(id);
  const controller = new AbortController();
  let turn: Turn = { message, countBefore, text: "", tools: [] };
  function update(change: Partial<Turn>): void {
    turn = { ...turn, ...change };
    turns.set(key, turn);
    notify();
  }
  function onSession(id: string): void {
    if (key === "") {
      turns.delete(key);
      keep(typedKey(id), kept(typedKey()));
      keep(typedKey(), undefined);
      if (location.hash === href("chat")) location.replace(href("chat", id));
    }
    key = id;
    update({ isStored: true });
  }
  update({ stop: () => controller.abort() });
  try {
    const { truncated } = await client.chat.send(
      { message, sessionId },
      {
        signal: controller.signal,
        onSession,
        onText: (text) => update({ text: turn.text + text }),
        onTool: (tool) => update({ tools: [...turn.tools, tool] }),
      },
    );
    update({ stop: undefined, truncated });
  } catch (error) {
    if (!turn.isStored) keep(typedKey(key), [message, kept(typedKey(key))].filter(Boolean).join("\n"));
    update({ stop: undefined, error });
  }
}
