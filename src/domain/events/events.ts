import * as z from "zod";
import type { Verdict } from "../approvals/approval.js";
import type { ApprovalKind } from "../approvals/kinds.js";
import type { EscalationStep } from "../config/policy.js";
import type { MissionStatus } from "../missions/mission.js";
import type { Audit } from "../review/audit.js";
import type { CheckResult, Correction } from "../review/expectation.js";
import type { Flag, Landing } from "../review/work.js";
import type { AgentActivity, RunOutcome } from "../runs/run.js";
import type { Account } from "../spend/allowance.js";
import type { Exchange, Failure, TaskStatus } from "../tasks/task.js";

/** A task's deadline or, without `taskId`, a mission's. */
type Deadline = { taskId?: string; missionId?: string; name: string; deadline: string };

type Delivery = { notificationId: string; channel: string; rule: string; event: string; attempts: number };

/** Every event and its data. The list may grow, and so may each event's fields. `npm run docs` lists them. */
export interface EventMap {
  /** A task was added. */
  "task:created": { taskId: string; title: string; missionId?: string };
  /** A task's status changed. `stopped` says that it was cancelled or rejected. */
  "task:transition": { taskId: string; from: TaskStatus; to: TaskStatus; stopped?: "cancelled" | "rejected" };
  /** A task was changed. */
  "task:updated": { taskId: string; change: string };
  /** A task was removed. */
  "task:removed": { taskId: string };
  /** A task starts afresh. */
  "task:retry": { taskId: string; retries: number; reason: string };
  /** A done task has more to do. */
  "task:reopened": { taskId: string; reason: string };
  /** The work went back to its agent. */
  "task:fix": { taskId: string; attempt: number; reason: string };
  /** No retries are left. */
  "task:maxRetries": { taskId: string; retries: number; failure: Failure };
  /** A task ran out of time. */
  "task:timeout": { taskId: string; message: string };
  /** A restarted supervisor picked a task up. */
  "task:recovered": { taskId: string; status: TaskStatus; runnerAlive: boolean };
  /** The agent asked something. */
  "task:question": { taskId: string; question: string };
  /** A question was answered. */
  "task:answered": { taskId: string; question: string; answer: string; by: Exchange["by"] };
  /** A run started. */
  "agent:spawned": { taskId: string; agentName: string; runId: string; pid: number };
  /** A run continues an earlier conversation. */
  "agent:resumed": { taskId: string; agentName: string; runId: string; sessionId: string };
  /** A run ended. */
  "agent:finished": { taskId: string; agentName: string; runId: string; outcome: RunOutcome["kind"] | "crashed" };
  /** A run made progress. Not stored. */
  "agent:activity": { taskId: string; agentName: string; activity: AgentActivity };
  /** A run has gone silent. */
  "agent:stale": { taskId: string; agentName: string; quietMs: number; action: "warn" | "kill" };
  /** The checks started. */
  "assessment:started": { taskId: string; checks: number };
  /** One check ended. */
  "assessment:progress": { taskId: string; index: number; check: Omit<CheckResult, "output" | "scores"> };
  /** The review ended. */
  "assessment:complete": { taskId: string; passed: boolean; verified: boolean; score?: number };
  /** A wrong check was corrected. */
  "assessment:corrected": { taskId: string } & Correction;
  /** The audit gave its verdict. */
  "assessment:audited": { taskId: string; verdict: Audit["verdict"]; reason: string };
  /** A change was flagged, for the agent to restore or a person to decide. */
  "assessment:flagged": { taskId: string; flags: Pick<Flag, "kind" | "path" | "message">[]; action: "restore" | "ask" };
  /** Work landed. Without changes there is no `commit`. A batch's events may come in any order. */
  "merge:landed": { taskId: string; missionId?: string } & Landing;
  /** Work conflicts with its branch. If only a check failed, `files` is empty. */
  "merge:conflict": { taskId: string; missionId?: string; branch: string; files: string[]; reason: string };
  /** The supervisor started. */
  "orchestrator:started": { pid: number };
  /** The supervisor looked over everything. Not stored. */
  "orchestrator:tick": { running: number; waiting: number };
  /** The supervisor stopped. */
  "orchestrator:shutdown": { keepRunners: boolean };
  /** A mission was stored. */
  "mission:saved": { missionId: string; name: string };
  /** A mission started. */
  "mission:executed": { missionId: string; name: string; tasks: number };
  /** A mission ended, successfully or not. */
  "mission:completed": { missionId: string; name: string; status: MissionStatus; allPassed: boolean };
  /** A mission's final checks started. */
  "mission:check:started": { missionId: string; name: string };
  /** The final checks failed, or could not run. */
  "mission:check:failed": { missionId: string; name: string; reason: string };
  /** A mission was paused. */
  "mission:paused": { missionId: string; name: string };
  /** A mission goes on. */
  "mission:resumed": { missionId: string; name: string };
  /** A mission was deleted. */
  "mission:deleted": { missionId: string; name: string };
  /** A decision is needed. */
  "approval:requested": { approvalId: string; taskId: string; kind: ApprovalKind; reason: string; gate?: string };
  /** An approval was decided, or `withdrawn` because the task ended or was retried. */
  "approval:resolved": {
    approvalId: string;
    taskId: string;
    verdict: Verdict | "withdrawn";
    by: string;
    note?: string;
  };
  /** Nobody decided in time. */
  "approval:timeout": { approvalId: string; taskId: string; gate: string; action: "approve" | "reject" };
  /** Failed tasks block these tasks. */
  "orchestrator:deadlock": { taskIds: string[] };
  /** A task's dependency failed. */
  "deadlock:detected": { taskId: string; failedIds: string[] };
  /** The model is trying to unblock a task. */
  "deadlock:resolving": { taskId: string; attempt: number };
  /** A task was unblocked. */
  "deadlock:resolved": { taskId: string; action: "absorb" | "retry"; reason: string };
  /** A task cannot be unblocked. */
  "deadlock:unresolvable": { taskId: string; reason: string };
  /** An escalation step began. */
  "escalation:triggered": { taskId: string; step: number; action: EscalationStep["action"]; reason: string };
  /** A task was escalated to a person. */
  "escalation:human": { taskId: string; approvalId: string; reason: string };
  /** An escalated task ended. */
  "escalation:resolved": { taskId: string; step: number; outcome: "done" | "failed" };
  /** A deadline is near. */
  "sla:warning": Deadline;
  /** A deadline was missed. */
  "sla:violated": Deadline;
  /** A deadline was met. */
  "sla:met": Deadline;
  /** A quality gate passed. */
  "quality:gate:passed": { missionId: string; gate: string; reason: string };
  /** A quality gate failed. */
  "quality:gate:failed": { missionId: string; gate: string; reason: string };
  /** A mission scored too low. */
  "quality:threshold:failed": { missionId: string; score?: number; threshold: number };
  /** A budget is nearly spent. */
  "budget:warning": Account;
  /** A budget is spent. */
  "budget:exceeded": Account;
  /** A schedule was created. */
  "schedule:created": { scheduleId: string; name: string; nextRunAt?: string };
  /** A schedule started a mission. */
  "schedule:triggered": { scheduleId: string; name: string; missionId: string; dueAt: string };
  /** A schedule has no further run. */
  "schedule:completed": { scheduleId: string; name: string; reason: string };
  /** A notification was delivered. */
  "notification:sent": Delivery;
  /** A delivery failed. */
  "notification:failed": Delivery & { error: string; willRetry: boolean };
  /** Calls to a provider must wait. */
  "provider:throttled": { provider: string; until: string; reason: string };
  /** A chat began. */
  "session:created": { sessionId: string; title: string };
  /** A chat got a message, numbered from 1. */
  "message:added": { sessionId: string; role: "user" | "assistant"; number: number };
  /** The supervisor logged something. */
  log: { level: "info" | "warn" | "error"; message: string; taskId?: string };
}

export type EventType = keyof EventMap;

/** An event before it is stored. */
export type NewEvent = { [T in EventType]: { type: T; data: EventMap[T] } }[EventType];

/** `seq` counts up from 1; `at` is an ISO time. */
export type StoredEvent = NewEvent & { seq: number; at: string };

/** What listeners hear. Ticks and activity are not stored, so they have no `seq`. */
export type LiveEvent = NewEvent & { seq?: number; at: string };

export const storedEventSchema = z.object({
  seq: z.int().min(1),
  at: z.string(),
  type: z.string(),
  data: z.record(z.string(), z.unknown()),
});
