/** XState's `SimulatedClock` fits this. */
export interface Clock {
  now(): number;
  setTimeout(callback: () => void, ms: number): unknown;
  // biome-ignore lint/suspicious/noExplicitAny: each clock has its own type of handle
  clearTimeout(handle: any): void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  setTimeout: (callback, ms) => setTimeout(callback, ms),
  clearTimeout: (handle) => clearTimeout(handle),
};
