import type { ReactNode } from "react";
import { useNow } from "../live/use-now.js";

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;
const relative = new Intl.RelativeTimeFormat("en");

/** An ISO time as "5 minutes ago" or "in 2 hours", kept current. */
export function When({ at }: { at: string }): ReactNode {
  const seconds = (Date.parse(at) - useNow()) / 1000;
  // Two of a unit at least, since "in 1 hour" says too little of 89 minutes.
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= 2 * size) ?? ["second", 1];
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {seconds > -60 && seconds < 2 ? "just now" : relative.format(Math.round(seconds / size), unit)}
    </time>
  );
}
