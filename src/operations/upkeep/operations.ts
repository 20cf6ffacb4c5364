import * as z from "zod";
import type { Checkouts, Project, RunStore, Snapshots, Store, Writer } from "../../actors/parts.js";
import { parseDuration } from "../../domain/config/duration.js";
import { iso } from "../../lib/time.js";
import { defineOperation } from "../define.js";
import { clean } from "./clean.js";

type Deps = {
  project: Project;
  writer: Writer;
  store: Store;
  runs: RunStore;
  checkouts: Checkouts;
  snapshots: Snapshots;
};

const MAX_AGE_MS = 36_500 * 86_400_000;
const AGE_HINT = 'write an age with its unit, such as "30d" or "12h", from "0" to "36500d"';

/** Text needs its unit: "30" is more likely meant as days than as the milliseconds that would prune everything. */
const ageSchema = z
  .union([z.number(), z.string()], AGE_HINT)
  .transform((age) => (typeof age === "number" ? age : /^\s*(0*[1-9]\d*)?\s*$/.test(age) ? -1 : parseDuration(age)))
  .refine((ms) => ms >= 0 && ms <= MAX_AGE_MS, AGE_HINT);

const freedSchema = z.object({ count: z.number(), bytes: z.number() });

export const stateOperations = {
  clean: defineOperation({
    summary: "Prune old transcripts, events, notifications, attachments, checkouts, refs and set-aside files",
    effect: "write",
    destroys: true,
    input: z.strictObject({
      olderThan: ageSchema.prefault("30d").describe('The retention: milliseconds, or text such as "30d"'),
      dryRun: z.boolean().default(false).describe("Only report what would be removed"),
      unlanded: z
        .boolean()
        .default(false)
        .describe("Also remove old refs whose work never landed, and so lose that work"),
    }),
    output: z.object({
      dryRun: z.boolean(),
      before: z.string().describe("The ISO time from which history is kept"),
      transcripts: freedSchema,
      events: freedSchema,
      notifications: freedSchema,
      attachments: freedSchema,
      damaged: freedSchema,
      checkouts: freedSchema,
      baselines: z.number().describe("How many snapshots of the shared folder"),
      refs: z.object({
        count: z.number(),
        unlanded: z.number().describe("How many stay, since their work is nowhere else"),
      }),
      bytesFreed: z.number(),
    }),
    async handle({ project, writer, ...ports }: Deps, { olderThan, dryRun, unlanded }) {
      const { paths, clock } = project;
      const before = clock.now() - olderThan;
      const remove = writer.remove.bind(writer);
      const { snapshots, refs, ...freed } = await clean({
        ...ports,
        remove,
        now: clock.now(),
        stateDir: paths.state,
        before,
        dryRun,
        unlanded,
      });
      const bytesFreed = Object.values(freed).reduce((sum, { bytes }) => sum + bytes, snapshots.bytes);
      return { dryRun, before: iso(before), ...freed, baselines: snapshots.count, refs, bytesFreed };
    },
  }),
};
