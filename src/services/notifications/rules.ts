import { allHold } from "../../domain/config/condition.js";
import type { Rule } from "../../domain/config/notification-settings.js";
import type { StoredEvent } from "../../domain/events/events.js";
import { matchesEvent } from "../../domain/events/listening.js";
import type { OutboxPlace } from "../../domain/events/notification.js";
import type { Occasion } from "./notice.js";

type Cooldowns = OutboxPlace["cooldowns"];

export interface Route {
  channel: string;
  rule: string;
  heldBack: number;
}

/** Where an event goes, once to each channel, and the cooldowns after it. They run on the events' own times. */
export function route(rules: Rule[], occasion: Occasion, before: Cooldowns): { routes: Route[]; cooldowns: Cooldowns } {
  const { event } = occasion;
  const [at, facts] = [Date.parse(event.at), factsOf(occasion)];
  const routes = new Map<string, Route>();
  const cooldowns: Cooldowns = [];
  for (const rule of rules) {
    // Not by its place in the list, which changes when another rule is added.
    const key = rule.name ?? JSON.stringify([rule.events, rule.channels, rule.when]);
    const last = rule.cooldown ? before.find((cooldown) => cooldown.rule === key) : undefined;
    const channels = rule.channels.filter((channel) => !isAbout(event, channel));
    if (channels.length === 0 || !listensTo(rule, event) || !allHold(rule.when, facts)) {
      if (last) cooldowns.push(last);
    } else if (last && Math.abs(at - last.firedAt) < (rule.cooldown ?? 0)) {
      cooldowns.push({ ...last, heldBack: last.heldBack + 1 });
    } else {
      if (rule.cooldown) cooldowns.push({ rule: key, firedAt: at, heldBack: 0 });
      const fired = { rule: rule.name ?? rule.events.join(", "), heldBack: last?.heldBack ?? 0 };
      for (const channel of channels) if (!routes.has(channel)) routes.set(channel, { channel, ...fired });
    }
  }
  return { routes: [...routes.values()], cooldowns };
}

/** A notification's own events must be asked for by name, and go only one step: that is what ends the chain. */
export function listensTo({ events }: Rule, { type, data }: StoredEvent): boolean {
  if (type !== "notification:sent" && type !== "notification:failed") {
    return events.some((pattern) => matchesEvent(pattern, type));
  }
  if (data.event.startsWith("notification:")) return false;
  return events.some((pattern) => pattern !== "*" && matchesEvent(pattern, type));
}

function isAbout({ type, data }: StoredEvent, channel: string): boolean {
  return (type === "notification:sent" || type === "notification:failed") && data.channel === channel;
}

function factsOf({ event: { type, data }, task, mission }: Occasion): object {
  const context = task?.snapshot.context;
  return {
    type,
    data,
    task: context && { ...context.spec, failure: context.lastFailure?.code },
    mission,
  };
}
