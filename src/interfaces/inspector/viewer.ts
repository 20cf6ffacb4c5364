import type { WebSocket } from "ws";
import type { Message } from "./feed.js";

/** A close code: the page empties the inspector and connects again. */
export const START_OVER = 4000;
/** The protocol cannot take a machine off the list, so a viewer starts over once it has met this many new ones. */
export const MAX_NEW_MACHINES = 500;
/** How far a viewer may fall behind, on top of what it is sent at first. */
const MAX_BACKLOG_BYTES = 8 * 2 ** 20;

/** One connected page. It never holds up the work: one that stops reading is cut off. */
export class Viewer {
  readonly #socket: WebSocket;
  readonly #known = new Set<string>();
  readonly #maxKnown: number;
  readonly #maxBacklog: number;

  constructor(socket: WebSocket, replay: Message[]) {
    this.#socket = socket;
    this.#maxKnown = new Set(replay.map(({ machine }) => machine)).size + MAX_NEW_MACHINES;
    this.#maxBacklog = replay.reduce((sum, { text }) => sum + Buffer.byteLength(text), MAX_BACKLOG_BYTES);
    for (const message of replay) this.send(message);
  }

  send({ type, machine, text }: Message): void {
    const socket = this.#socket;
    if (socket.readyState !== socket.OPEN || (type === "@xstate.actor" && this.#known.has(machine))) return;
    this.#known.add(machine);
    if (socket.bufferedAmount > this.#maxBacklog) socket.terminate();
    else if (this.#known.size > this.#maxKnown) socket.close(START_OVER);
    else socket.send(text);
  }
}
