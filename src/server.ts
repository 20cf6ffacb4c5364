// The entry `polpo-actors/server`. Whatever is exported here must keep working in every later release.
export { createHandler, type Handler } from "./interfaces/http/create-handler.js";
export type { HandlerOptions } from "./interfaces/http/handler.js";
