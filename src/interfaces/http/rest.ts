import { Hono } from "hono";
import type { Api, CallOptions } from "../../operations/registry.js";
import { parseBody } from "./body.js";
import { endpoints } from "./endpoints.js";
import { inputOf } from "./input.js";
import { pageOf } from "./paging.js";

type Methods = Record<string, (input: unknown, options: CallOptions) => Promise<unknown>>;

/** Every operation at its path, to mount at /api/v1. */
export function restRoutes(api: Api): Hono {
  const app = new Hono();
  for (const endpoint of endpoints()) {
    const [noun, verb] = endpoint.name.split(".") as [keyof Api, string];
    app.on(endpoint.method, endpoint.path.replace("{id}", ":id"), async ({ req }) => {
      const input = inputOf(endpoint, req.param("id"), new URL(req.url).searchParams, parseBody(await req.text()));
      const idempotencyKey = endpoint.method === "GET" ? undefined : req.header("idempotency-key");
      const call = async (given: unknown) =>
        (api[noun] as unknown as Methods)[verb]?.(given, { signal: req.raw.signal, idempotencyKey });
      const output = await (endpoint.list ? pageOf(endpoint, input, call) : call(input));
      return Response.json(output, { status: endpoint.status });
    });
  }
  return app;
}
