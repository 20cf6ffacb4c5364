import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { signalWithTimeout } from "../../src/lib/timeout-signal.js";

test("a time limit outlasts garbage collection, and the caller's signal still counts", async () => {
  setFlagsFromString("--expose-gc");
  const caller = new AbortController();
  const [short, long] = [300, 600_000].map((ms) => signalWithTimeout(ms, caller.signal));
  await new Promise(setImmediate);
  runInNewContext("gc")();
  await expect.poll(() => short?.reason?.name).toBe("TimeoutError");
  caller.abort("stopped");
  expect(long?.reason).toBe("stopped");
});
