import * as z from "zod";
import { storedEventSchema } from "../../domain/events/events.js";
import { scheduleSchema } from "../../domain/missions/schedule.js";
import { transcriptMessageSchema } from "../../domain/runs/run.js";
import { usageSchema } from "../../domain/spend/usage.js";
import { missionDefinitionSchema, taskDefinitionSchema } from "../../domain/tasks/definition.js";
import * as views from "../../domain/views.js";
import { capitalised } from "../../lib/text.js";
import { API_PREFIX, hasBody, ID_ELSEWHERE } from "../client/routes.js";
import { type Endpoint, endpoints, type Schema } from "./endpoints.js";
import { STATUS_OF } from "./errors.js";
import { Components, ref } from "./schemas.js";

const errorSchema = z.object({
  error: z.object({
    code: z.string().describe(`Stable. The list may grow: ${Object.keys(STATUS_OF).join(", ")}`),
    message: z.string().describe("The cause and the fix, for a person"),
  }),
});

const REPLIES = {
  Error: errorSchema,
  Task: views.taskSchema,
  TaskDetail: views.taskDetailSchema,
  Mission: views.missionSchema,
  Approval: views.approvalSchema,
  Run: views.runSchema,
  Schedule: scheduleSchema,
  Usage: usageSchema,
  Event: storedEventSchema,
  TranscriptMessage: transcriptMessageSchema,
  MissionDefinition: missionDefinitionSchema,
};
const REQUESTS = { MissionInput: missionDefinitionSchema, TaskInput: taskDefinitionSchema };

const IDEMPOTENCY_KEY = {
  name: "Idempotency-Key",
  in: "header",
  description: "The same request under this key, within a day, changes nothing and gets the first reply",
  schema: { type: "string", minLength: 1, maxLength: 255 },
};

/** The OpenAPI 3.1 document of the REST routes and of `otherPaths`. */
export function openApiDocument(basePath: string, otherPaths: Record<string, object>): object {
  const [replies, requests] = [new Components(REPLIES, "output"), new Components(REQUESTS, "input")];
  const paths: Record<string, object> = {
    [`${API_PREFIX}/health`]: plainGet("health", "Tell that the server is up", { status: { const: "ok" } }, []),
    [`${API_PREFIX}/openapi.json`]: plainGet("openapi", "Give this document", { openapi: { type: "string" } }),
  };
  for (const endpoint of endpoints()) {
    const path = API_PREFIX + endpoint.path;
    paths[path] = { ...paths[path], [endpoint.method.toLowerCase()]: describe(endpoint, replies) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Polpo", version: "1", description: "Replies may gain fields, and lists of codes may grow." },
    servers: [{ url: basePath || "/" }],
    security: [{ bearer: [] }],
    paths: { ...paths, ...otherPaths },
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
      schemas: { ...replies.schemas(), ...requests.schemas() },
      parameters: { IdempotencyKey: IDEMPOTENCY_KEY },
      responses: { Error: { description: "Refused or failed", content: json(ref("Error")) } },
    },
  };
}

function describe(endpoint: Endpoint, replies: Components): object {
  const { name, path, alias, operation, fields, required, list, status = 200 } = endpoint;
  const { id, ...others } = fields;
  const hasId = path.includes("{id}");
  const given = hasId ? others : fields;
  const parameters: object[] = Object.entries(hasBody(endpoint) ? {} : given).map(([field, schema]) => ({
    name: field,
    in: "query",
    required: required.includes(field),
    description: schema.description,
    schema,
  }));
  if (hasId) {
    const description = `${id?.description}. For "." or "..", write ${ID_ELSEWHERE} and add ?id=`;
    parameters.unshift({ name: "id", in: "path", required: true, description, schema: { type: "string" } });
  }
  if (operation.effect === "write") parameters.push({ $ref: "#/components/parameters/IdempotencyKey" });
  const operationId = name.replace(/\.(.)/, (_, first) => first.toUpperCase()) + (path === alias ? "ById" : "");
  const output = replies.of(operation.output);
  const reply = list ? objectOf({ items: output, nextCursor: { type: ["string", "null"] } }) : output;
  return {
    operationId,
    summary: operation.summary,
    tags: [name.split(".")[0]],
    parameters,
    requestBody: hasBody(endpoint) ? requestBody(endpoint, given) : undefined,
    responses: responses(status, replies.name(`${capitalised(operationId)}Reply`, reply)),
  };
}

/** Definitions are checked outside their operations' schemas, so their shapes are put in here. */
function requestBody({ name, path, alias, required }: Endpoint, { definition, ...fields }: Record<string, Schema>) {
  if (name === "tasks.add") {
    return { required: true, content: json({ allOf: [ref("TaskInput"), { type: "object", properties: fields }] }) };
  }
  const takesMission = definition !== undefined && path !== alias;
  const properties = takesMission ? { definition: ref("MissionInput"), ...fields } : fields;
  if (Object.keys(properties).length === 0) return undefined;
  const needed = required.filter((field) => field in properties);
  const schema: Schema = { type: "object", properties, required: needed, additionalProperties: false };
  return {
    required: takesMission || needed.length > 0,
    content: json(takesMission ? { anyOf: [schema, ref("MissionInput")] } : schema),
  };
}

function plainGet(operationId: string, summary: string, properties: Record<string, Schema>, security?: []): object {
  return { get: { operationId, summary, tags: ["server"], security, responses: responses(200, objectOf(properties)) } };
}

function responses(status: number, schema: Schema): object {
  const error = { $ref: "#/components/responses/Error" };
  return { [status]: { description: "Success", content: json(schema) }, "4XX": error, "5XX": error };
}

function objectOf(properties: Record<string, Schema>): Schema {
  return { type: "object", properties, required: Object.keys(properties) };
}

function json(schema: Schema): object {
  return { "application/json": { schema } };
}
