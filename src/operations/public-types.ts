// What operations take and give. The library and the client both export all of it, so it is kept in every later release.
import type { Api } from "./registry.js";

export type { Account } from "../domain/allowance.js";
export type { ChatInput, ChatOptions, ChatReply, ChatToolUse, PendingConfirmation } from "../domain/chat.js";
export type { MissionDefinition, MissionInput, TaskDefinition, TaskInput } from "../domain/definition.js";
export type { ErrorCode } from "../domain/errors.js";
export type { EventMap, EventType, LiveEvent, StoredEvent } from "../domain/events.js";
export type { CheckResult } from "../domain/expectation.js";
export type { MissionStatus } from "../domain/mission.js";
export type { AgentActivity, TranscriptMessage } from "../domain/run.js";
export type { Schedule } from "../domain/schedule.js";
export type { Failure, TaskStatus } from "../domain/task.js";
export type { Usage } from "../domain/usage.js";
export type {
  Approval,
  Mission,
  MissionReport,
  ProjectStatus,
  Run,
  Task,
  TaskDetail,
  TaskDiff,
} from "../domain/views.js";
export type { EventPattern, Listener, RunOptions } from "./orchestrator.js";
export type { CallOptions } from "./registry.js";

/** One entry of `agents.list()`. */
export type Agent = Awaited<ReturnType<Api["agents"]["list"]>>[number];

/** What `sessions.show()` gives. */
export type ChatSession = Awaited<ReturnType<Api["sessions"]["show"]>>;

/** One entry of `notifications.list()`. */
export type Notification = Awaited<ReturnType<Api["notifications"]["list"]>>[number];
