// Tries for the lock at each line of input. As the holder it echoes requests, but for "hang".
import { createInterface } from "node:readline";
import { acquireLock } from "../../../src/stores/lock/lock.js";

console.log("ready");
for await (const _ of createInterface({ input: process.stdin })) {
  const result = await acquireLock(process.argv[2] ?? "", "supervisor");
  console.log("lock" in result ? "won" : `lost to ${result.holder.pid}`);
  if (!("lock" in result)) continue;
  result.lock.serve(async (request) => {
    console.log(`handling ${request}`);
    return request === "hang" ? new Promise(() => {}) : request;
  });
}
