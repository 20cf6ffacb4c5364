import { Hono } from "hono";
import { PolpoError } from "../../lib/errors.js";
import { inputSchemaOf } from "../../lib/input-schema.js";
import type { Orchestrator } from "../../operations/orchestrator.js";
import { complete, MODEL } from "./completions.js";
import { errorResponse } from "./errors.js";
import { completionRequestSchema } from "./request.js";

/** The OpenAI-compatible routes, to mount at /v1, and their OpenAPI path items. */
export function openAiRoutes(polpo: Orchestrator): { app: Hono; paths: Record<string, object> } {
  const model = { id: MODEL, object: "model", created: 0, owned_by: "polpo" };
  const app = new Hono()
    .post("/chat/completions", (c) => complete(polpo.chat, c.req.raw))
    .get("/models", (c) => c.json({ object: "list", data: [model] }))
    .get("/models/:id", (c) =>
      c.req.param("id") === MODEL
        ? c.json(model)
        : errorResponse(new PolpoError("not_found", `The only model is "${MODEL}".`)),
    );
  return { app, paths: pathItems() };
}

function pathItems(): Record<string, object> {
  const schema = inputSchemaOf(completionRequestSchema);
  const described = (operationId: string, summary: string) => ({
    operationId,
    summary,
    tags: ["chat"],
    responses: { 200: { description: "As in OpenAI's API" }, default: { description: "An error in OpenAI's shape" } },
  });
  const requestBody = { required: true, content: { "application/json": { schema } } };
  const parameters = [{ name: "id", in: "path", required: true, schema: { type: "string" } }];
  return {
    "/v1/chat/completions": { post: { ...described("chat.completions", "Talk to the orchestrator"), requestBody } },
    "/v1/models": { get: described("models.list", "List the one model") },
    "/v1/models/{id}": { get: { ...described("models.show", "Show the model"), parameters } },
  };
}
