// The entry `polpo-actors/client`. It runs in browsers, so it imports nothing of Node's and no package.
export { type Client, type ClientOptions, createClient } from "./client/client.js";
export type { Connection } from "./client/subscription.js";
export { PolpoError } from "./domain/errors.js";
export type { StreamGap, TranscriptUpdate } from "./domain/streams.js";
export type * from "./operations/public-types.js";
