import * as z from "zod";
import { nearest } from "../../lib/suggest.js";
import { HEADLINES } from "../events/headlines.js";
import { matchesEvent } from "../events/listening.js";
import { conditionsSchema } from "./condition.js";
import { durationSchema } from "./duration.js";

const FACTS = "type data. task.id task.title task.assignTo task.priority task.failure mission.id mission.name";
const FROM_ENV = "May use ${NAME}.";
/** A test without a supervisor holds the lock this long, and other commands wait a minute for it. */
const MAX_TIMEOUT_MS = 45_000;

const text = z.string().trim().min(1).max(4096);
const url = text.regex(/^(https?:\/\/\S|\$\{)/i, "is not an http or https URL. Write one, or ${NAME}.");
const address = text.regex(/^[^\s@<>,;:"()]+@[^\s@<>,;:"()]+$/, 'is not a plain address, such as "ops@example.com".');
const timeout = durationSchema
  .refine((ms) => ms <= MAX_TIMEOUT_MS, 'is too long. Write "45s" or less.')
  .prefault("15s")
  .describe("How long one attempt may take, up to 45s.");

const channelSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("webhook").describe("Posts JSON."),
    url: url.describe(`Where to post. ${FROM_ENV}`),
    secret: text.optional().describe(`The signing key: "whsec_" and base64. ${FROM_ENV}`),
    timeout,
  }),
  z.object({
    type: z.literal("slack").describe("Posts to Slack."),
    url: url.describe(`The incoming webhook's URL. ${FROM_ENV}`),
    timeout,
  }),
  z.object({
    type: z.literal("telegram").describe("Sends through a bot."),
    token: text.describe(`The bot's token. ${FROM_ENV}`),
    chatId: text.describe(`The chat's id, or a channel's @name. ${FROM_ENV}`),
    baseUrl: url.default("https://api.telegram.org").describe(`The Bot API's address. ${FROM_ENV}`),
    timeout,
  }),
  z
    .object({
      type: z.literal("email").describe("Sends mail."),
      host: text.describe(`The SMTP server. ${FROM_ENV}`),
      port: z
        .int()
        .min(1)
        .max(65_535)
        .optional()
        .describe('Its port. Default: 465 with tls "implicit", otherwise 587.'),
      tls: z
        .enum(["starttls", "implicit", "none"])
        .optional()
        .describe('The encryption. Default: "starttls"; on port 465, "implicit".'),
      clientName: z
        .hostname('is not a host\'s name. Write, for example, "build.example.com".')
        .optional()
        .describe(
          "The name to greet the server with. Default: this host's if it has a dot, or else the sender's domain.",
        ),
      caFile: text.optional().describe("A PEM file of the authorities to trust, relative to the project."),
      user: text.optional().describe(`The login. ${FROM_ENV}`),
      password: text.optional().describe(`The login's password. ${FROM_ENV}`),
      from: address.describe("The sender's address."),
      to: z.array(address).min(1).max(50).describe("The recipients' addresses."),
      timeout,
    })
    .refine(({ user, password }) => !user === !password, 'needs both "user" and "password", or neither.')
    .refine(({ tls, caFile }) => tls !== "none" || !caFile, 'has no use for "caFile" without TLS. Remove it.'),
]);
export type Channel = z.infer<typeof channelSchema>;
export type ChannelOf<Type extends Channel["type"]> = Extract<Channel, { type: Type }>;

const pattern = text.superRefine((given, context) => {
  const types = Object.keys(HEADLINES);
  if (types.some((type) => matchesEvent(given, type))) return;
  const groups = [...new Set(types.map((type) => type.replace(/:.*/, ":*")))];
  const inGroup = types.filter((type) => type.split(":")[0] === given.split(/[:.]/)[0]);
  const fix = /^task.(failed|done|completed)$/.test(given)
    ? `Write "task:transition", with "when": {"field": "data.to", "value": "${/failed/.test(given) ? "failed" : "done"}"}.`
    : choices(given, [...types, ...groups], inGroup.length > 0 ? inGroup : groups);
  context.addIssue({ code: "custom", message: `matches no stored event. ${fix}` });
});

const ruleSchema = z.object({
  name: text.max(100).optional().describe("Names the rule in events and lists."),
  events: z.array(pattern).min(1).max(100).describe('Event types, or patterns such as "sla:*".'),
  channels: z.array(text).min(1).max(100).describe("The names of the channels to send to."),
  when: conditionsSchema(FACTS.split(" ")).optional().describe("Conditions that must all hold."),
  cooldown: durationSchema.optional().describe("How long the rule stays silent after it fires."),
});
export type Rule = z.infer<typeof ruleSchema>;

const channelName = z
  .string()
  .regex(/^[\p{L}\d][\p{L}\d_. -]{0,63}$/u, "cannot name a channel. Use up to 64 letters, digits and dashes.");

export const notificationsSchema = z
  .object({
    channels: z
      .record(channelName, channelSchema)
      .refine((channels) => Object.keys(channels).length <= 100, "has more than 100 channels. Use fewer.")
      .default({})
      .describe("Where notifications can go, by name."),
    rules: z.array(ruleSchema).max(100).default([]).describe("Which events go to which channels."),
  })
  .superRefine(({ channels, rules }, context) => {
    const known = Object.keys(channels);
    for (const [index, rule] of rules.entries()) {
      const problem = (message: string, ...path: PropertyKey[]) =>
        context.addIssue({ code: "custom", path: ["rules", index, ...path], message });
      if (rule.name && rules.findIndex(({ name }) => name === rule.name) < index) {
        problem("is also an earlier rule's. Rename one.", "name");
      }
      for (const [place, name] of rule.channels.entries()) {
        if (!known.includes(name)) problem(`is not a channel. ${channelFix(name, known)}`, "channels", place);
      }
    }
  });
export type NotificationSettings = z.infer<typeof notificationsSchema>;

/** What to do about a name that is no channel's. */
export function channelFix(name: string, known: string[]): string {
  return known.length > 0 ? choices(name, known, known) : "Add one under settings.notifications.channels.";
}

function choices(word: string, known: string[], listed: string[]): string {
  const meant = nearest(word, known);
  return meant ? `Did you mean "${meant}"?` : `Use one of: ${listed.join(", ")}.`;
}
