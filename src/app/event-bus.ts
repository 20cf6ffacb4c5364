import mittModule, { type WildcardHandler } from "mitt";
import type { LiveEvent } from "../domain/events/events.js";
import { type AnyListener, callListener, matchesEvent } from "../domain/events/listening.js";
import { messageOf } from "../lib/errors.js";

// mitt's declarations describe a CommonJS module, whose default export is one level down.
const mitt = mittModule as unknown as typeof mittModule.default;

type Events = Record<string, LiveEvent>;
/** What mitt holds. It remembers what it stands for, so that `off` can find it. */
type Handler = WildcardHandler<Events> & { pattern: string; listener: AnyListener };

/** An orchestrator's events. Listeners are called in the order of `on`, and one that fails disturbs nothing else. */
export class EventBus {
  readonly #emitter = mitt<Events>();

  readonly publish = (event: LiveEvent): void => this.#emitter.emit(event.type, event);

  readonly on = (pattern: string, listener: AnyListener): (() => void) => {
    const call = (type: string, event: LiveEvent) => matchesEvent(pattern, type) && this.#call(listener, event);
    const handler: Handler = Object.assign(call, { pattern, listener });
    this.#emitter.on("*", handler);
    return () => this.#emitter.off("*", handler);
  };

  readonly off = (pattern: string, listener: AnyListener): void => {
    for (const handler of [...(this.#emitter.all.get("*") ?? [])] as Handler[]) {
      if (handler.pattern === pattern && handler.listener === listener) this.#emitter.off("*", handler);
    }
  };

  async #call(listener: AnyListener, event: LiveEvent): Promise<void> {
    try {
      await callListener(listener, event);
    } catch (error) {
      if (event.type === "log") return;
      const message = `A listener for ${event.type} threw: ${messageOf(error)}`;
      this.publish({ type: "log", at: event.at, data: { level: "error", message } });
    }
  }
}
