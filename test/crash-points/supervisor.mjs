// Supervises the project in the working folder until its standard input ends.
import { once } from "node:events";
import { createOrchestrator } from "../../dist/index.js";

const polpo = await createOrchestrator({ dir: "." });
await polpo.start();
process.stdout.write("ready\n");
await once(process.stdin.resume(), "end");
await polpo.stop();
