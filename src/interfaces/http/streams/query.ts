import type { HonoRequest } from "hono";
import * as z from "zod";
import { HEADLINES } from "../../../domain/events/headlines.js";
import { matchesEvent } from "../../../domain/events/listening.js";
import { PolpoError } from "../../../lib/errors.js";
import { nearest } from "../../../lib/suggest.js";
import { parseInput } from "../../../operations/perform.js";

const EVENT_TYPES = [...Object.keys(HEADLINES), "orchestrator:tick", "agent:activity"];

const unnamed = z.stringbool().optional();

const eventSchema = z.object({
  after: z
    .string()
    .regex(/^\d{1,15}$/, "expected an event's seq, here or in Last-Event-ID")
    .transform(Number)
    .optional(),
  types: z.array(z.string().max(100)).max(100).optional(),
  unnamed,
});
export type EventQuery = z.infer<typeof eventSchema>;

const transcriptSchema = z.object({
  after: z
    .string()
    .regex(/^[1-9]\d{0,8}:\d{1,9}$/, 'expected "<attempt>:<index>", such as "1:0", here or in Last-Event-ID')
    .transform((cursor) => ({ attempt: Number.parseInt(cursor, 10), index: Number(cursor.split(":")[1]) }))
    .optional(),
  attempt: z.coerce.number().int().min(1).optional(),
  unnamed,
});
export type TranscriptQuery = z.infer<typeof transcriptSchema>;

export function eventQuery(request: HonoRequest): EventQuery {
  const types = request.queries("types")?.flatMap((list) => list.split(",").map((type) => type.trim()));
  const query = parse(request, eventSchema, { types });
  const idle = query.types?.find((pattern) => !EVENT_TYPES.some((type) => matchesEvent(pattern, type)));
  if (idle === undefined) return query;
  const meant = nearest(idle, EVENT_TYPES);
  const hint = meant ? `Did you mean "${meant}"?` : 'Give a type, or a pattern such as "task:*".';
  throw new PolpoError("invalid_input", `types: no event matches "${idle}". ${hint}`);
}

export function transcriptQuery(request: HonoRequest): TranscriptQuery {
  return parse(request, transcriptSchema);
}

/** Only a slip for a known parameter is refused: others may be meant for a proxy, a cache or the server's guards. */
function parse<S extends z.ZodObject>(request: HonoRequest, schema: S, lists: object = {}): z.output<S> {
  const given = request.query();
  const known = Object.keys(schema.shape);
  for (const key of Object.keys(given)) {
    const meant = nearest(key, known) ?? key;
    if (meant !== key) throw new PolpoError("invalid_input", `Unknown parameter "${key}". Did you mean "${meant}"?`);
  }
  // An EventSource reconnects to its first URL, so the header is the newer of the two.
  const after = request.header("last-event-id") || given.after;
  return parseInput("The stream's query", schema, { ...given, ...lists, after }) as z.output<S>;
}
