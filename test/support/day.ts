import { expect } from "vitest";

const DAY_MS = 86_400_000;

/** For a test of the day's budget, which starts anew at midnight UTC. In a day's last minute, it waits for the next. */
export function awayFromMidnight(): Promise<void> {
  return expect.poll(() => DAY_MS - (Date.now() % DAY_MS)).toBeGreaterThan(60_000);
}
