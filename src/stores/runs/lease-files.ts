// What a worker and its runner tell each other. Neither file is synced: a lease does not outlive a power cut.
import { join } from "node:path";
import * as z from "zod/mini";
import { writeFileAtomic } from "../durable.js";
import { seal } from "./envelope.js";
import { readSealed } from "./run-folder.js";

/** The run may go on `until` then, by this machine's clock, and may make its model calls up to `turn`. */
const grantSchema = z.object({ until: z.number(), turn: z.number() });
export type Grant = z.infer<typeof grantSchema>;

export interface LeaseFiles {
  grant(): Grant | undefined;
  writeGrant(grant: Grant): void;
  /** The turn that the runner last asked for, or 0. It uses no tool until that is granted. */
  asked(): number;
  ask(turn: number): void;
}

export function leaseFiles(runDir: string): LeaseFiles {
  const [grantFile, turnFile] = [join(runDir, "lease.json"), join(runDir, "turn.json")];
  return {
    grant: () => readSealed(grantFile, grantSchema),
    writeGrant: (grant) => writeFileAtomic(grantFile, seal(grant), { sync: false }),
    asked: () => readSealed(turnFile, z.number()) ?? 0,
    ask: (turn) => writeFileAtomic(turnFile, seal(turn), { sync: false }),
  };
}
