import { Hono } from "hono";
import type { Orchestrator } from "../../operations/orchestrator.js";

/** The OpenAI-compatible routes, to mount at /v1, and their OpenAPI path items. */
export function openAiRoutes(_polpo: Orchestrator): { app: Hono; paths: Record<string, object> } {
  return { app: new Hono(), paths: {} };
}
