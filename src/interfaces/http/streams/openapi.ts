const text = { type: "string" };

const unnamed = query("unnamed", { type: "boolean" }, "Leave out `event:`, so that `onmessage` gets everything");
const lastEventId = { name: "Last-Event-ID", in: "header", schema: text, description: "Takes the place of `after`" };

/** The streams' OpenAPI path items. */
export const STREAM_PATHS: Record<string, object> = {
  "/api/v1/events": stream("events.stream", "Follow events", "`id` is the seq, and `data` is `{seq, at, type, data}`", [
    query("after", { type: "integer", minimum: 0 }, "Replay the stored events after this seq first"),
    query("types", text, 'Types, or patterns such as "task:*", with commas between them'),
  ]),
  "/api/v1/tasks/{id}/transcript/stream": transcript("tasks", "A task's id or title"),
  "/api/v1/runs/{id}/transcript/stream": transcript("runs", "A run's id"),
};

function transcript(noun: string, id: string): object {
  return stream(
    `${noun}.followTranscript`,
    "Follow a conversation until its task ends",
    "`message` and `pruned` events, then `end`",
    [
      { name: "id", in: "path", required: true, schema: text, description: id },
      query("after", text, 'Resume after this "<attempt>:<index>". "1:0" gives every attempt'),
      query("attempt", { type: "integer", minimum: 1 }, "Only this conversation"),
    ],
    { 204: { description: "`Last-Event-ID` is that of `end`" } },
  );
}

function stream(operationId: string, summary: string, description: string, own: object[], more: object = {}): object {
  const responses = {
    200: { description, content: { "text/event-stream": { schema: text } } },
    ...more,
    default: { description: "An error, in the shape that every route uses" },
  };
  const tags = operationId.split(".", 1);
  return { get: { operationId, tags, summary, parameters: [...own, unnamed, lastEventId], responses } };
}

function query(name: string, schema: object, description: string): object {
  return { name, in: "query", schema, description };
}
