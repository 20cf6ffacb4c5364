// The entry `polpo-actors/client`. It runs in browsers, so it imports nothing of Node's and no package.
export { type Client, type ClientOptions, createClient } from "./client/client.js";
export type { Connection } from "./client/subscription.js";
export type { ChatInput, ChatOptions, ChatReply } from "./domain/chat.js";
export type { MissionInput, TaskInput } from "./domain/definition.js";
export { type ErrorCode, PolpoError } from "./domain/errors.js";
export type { EventMap, EventType, LiveEvent, StoredEvent } from "./domain/events.js";
export type { TranscriptMessage } from "./domain/run.js";
export type { StreamGap, TranscriptUpdate } from "./domain/streams.js";
export type {
  Approval,
  Mission,
  MissionReport,
  ProjectStatus,
  Run,
  Task,
  TaskDetail,
  TaskDiff,
} from "./domain/views.js";
