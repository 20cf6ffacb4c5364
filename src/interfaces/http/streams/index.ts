import { type Context, Hono } from "hono";
import type { Orchestrator } from "../../../operations/orchestrator.js";
import { Connections } from "./connections.js";
import { eventFeed } from "./event-feed.js";
import { EventHub } from "./hub.js";
import { STREAM_PATHS } from "./openapi.js";
import { eventQuery, transcriptQuery } from "./query.js";
import { END_ID, runFeed, taskFeed } from "./transcript-feed.js";

export interface StreamOptions {
  /** How many streams, of all kinds, may be open at once. */
  maxClients?: number;
  keepAliveMs?: number;
}

export interface StreamRoutes {
  /** Throws `PolpoError`, for the app that mounts it to answer. */
  app: Hono;
  /** Ends every stream and refuses new ones. */
  close(): void;
  /** OpenAPI path items. */
  paths: Record<string, object>;
}

/** The server-sent event routes, to mount at /api/v1. */
export function streamRoutes(
  polpo: Orchestrator,
  { maxClients = 1000, keepAliveMs = 15_000 }: StreamOptions = {},
): StreamRoutes {
  const hub = new EventHub(polpo);
  const connections = new Connections(maxClients, keepAliveMs);
  const transcript = (feed: typeof taskFeed) => (c: Context) =>
    // 204 is how a server tells an EventSource to stop reconnecting.
    c.req.header("last-event-id") === END_ID
      ? c.body(null, 204)
      : connections.open(c.req.raw, (signal) => feed(polpo, c.req.param("id") ?? "", transcriptQuery(c.req), signal));

  const app = new Hono()
    .get("/events", (c) => connections.open(c.req.raw, (signal) => eventFeed(polpo, hub, eventQuery(c.req), signal)))
    .get("/tasks/:id/transcript/stream", transcript(taskFeed))
    .get("/runs/:id/transcript/stream", transcript(runFeed));
  return { app, close: () => connections.close(), paths: STREAM_PATHS };
}
