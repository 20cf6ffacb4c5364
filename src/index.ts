// The public surface. Whatever is exported here must keep working in every later release.
import type { Api } from "./operations/registry.js";

export type { Account } from "./domain/allowance.js";
export type { ChatInput, ChatOptions, ChatReply, ChatToolUse, PendingConfirmation } from "./domain/chat.js";
export type { MissionInput, TaskInput } from "./domain/definition.js";
export type { Diagnosis, Finding } from "./domain/diagnosis.js";
export { type ErrorCode, PolpoError } from "./domain/errors.js";
export type { EventMap, EventType, LiveEvent, StoredEvent } from "./domain/events.js";
export type { ExpectationType, Hooks } from "./domain/extensions.js";
export type { MissionStatus } from "./domain/mission.js";
export type { Clock } from "./domain/ports/clock.js";
export { detectQuestion, type QuestionVerdict } from "./domain/question/detect.js";
export type { AgentActivity, TranscriptMessage } from "./domain/run.js";
export type { Schedule } from "./domain/schedule.js";
export type { Failure, TaskStatus } from "./domain/task.js";
export type { Usage } from "./domain/usage.js";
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
export type { ConfigInput } from "./input/config.js";
export { diagnose } from "./library/diagnose.js";
export { createOrchestrator } from "./library/orchestrator.js";
export { taskMachine } from "./machines/task/machine.js";
export type {
  AgentHandle,
  Orchestrator,
  OrchestratorOptions,
  RunOptions,
  TaskResult,
} from "./operations/orchestrator.js";

/** One entry of `notifications.list()`. */
export type Notification = Awaited<ReturnType<Api["notifications"]["list"]>>[number];
