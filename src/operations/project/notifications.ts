import { setMaxListeners } from "node:events";
import * as z from "zod";
import type { Project, Secrets, Store, Writer } from "../../actors/parts.js";
import { channelFix } from "../../domain/config/notification-settings.js";
import { type NotificationRecord, notificationStatusSchema } from "../../domain/events/notification.js";
import { newId } from "../../domain/ids.js";
import { PolpoError } from "../../lib/errors.js";
import { iso, maybeIso } from "../../lib/time.js";
import { testNotice } from "../../services/notifications/notice.js";
import { send } from "../../services/notifications/send.js";
import { defineOperation } from "../define.js";

type Deps = { project: Project; secrets: Secrets; writer: Writer; store: Store };

const notificationSchema = z.object({
  id: z.string(),
  status: notificationStatusSchema,
  channel: z.string(),
  rule: z.string(),
  event: z.string(),
  title: z.string(),
  attempts: z.number(),
  createdAt: z.string(),
  retryAt: z.string().optional(),
  endedAt: z.string().optional(),
  error: z.string().optional().describe("Why the last attempt failed"),
});

export const notificationOperations = {
  list: defineOperation({
    summary: "List notifications, newest first",
    effect: "read",
    input: z.strictObject({
      status: notificationStatusSchema.optional(),
      before: z.string().optional().describe("Only what was created before this id"),
      limit: z.int().min(1).max(10_000).default(50),
    }),
    output: z.array(notificationSchema),
    async handle({ store, writer }: Deps, { status, before, limit }) {
      await writer.settled();
      return (await store.page("notifications", { status, after: before, limit, order: "newest" })).map(present);
    },
  }),

  test: defineOperation({
    summary: "Send a test message to one channel, or to all, once",
    // It stores nothing, and as a write it would hold up the duties for as long as a channel hangs.
    effect: "act",
    input: z.strictObject({ channel: z.string().min(1).max(100).optional().describe("All by default") }),
    output: z.array(z.object({ channel: z.string(), ok: z.boolean(), error: z.string().optional() })),
    async handle({ project, secrets: { redactor } }: Deps, { channel: wanted }, { signal }) {
      const { config, env, paths, clock } = project;
      const all = config.settings.notifications?.channels ?? {};
      const chosen = Object.entries(all).filter(([name]) => wanted === undefined || name === wanted);
      if (chosen.length === 0) {
        const fix = channelFix(wanted ?? "", Object.keys(all));
        throw new PolpoError("not_found", `There is no channel${wanted ? ` "${wanted}"` : ""}. ${fix}`);
      }
      // Each attempt listens, and the library must not print Node's warning about that.
      setMaxListeners(0, signal);
      return Promise.all(
        chosen.map(async ([name, channel]) => {
          const message = { id: newId("n"), notice: testNotice(name, paths.dir, clock.now()) };
          const failure = await send(name, channel, message, { env, dir: paths.dir, redactor, signal });
          return { channel: name, ok: !failure, error: failure?.error };
        }),
      );
    },
  }),
};

function present({ notice, seq, ...record }: NotificationRecord): z.infer<typeof notificationSchema> {
  return {
    ...record,
    event: notice.type,
    title: notice.title,
    createdAt: iso(record.createdAt),
    retryAt: maybeIso(record.retryAt),
    endedAt: maybeIso(record.endedAt),
  };
}
