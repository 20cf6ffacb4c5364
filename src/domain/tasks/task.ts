import * as z from "zod";
import { decisionSchema, pendingApprovalSchema } from "../approvals/approval.js";
import { approvalGateSchema, escalationSchema } from "../config/policy.js";
import { brokenCheckSchema } from "../missions/final-checks.js";
import { checkResultSchema, correctionSchema, expectationSchema } from "../review/expectation.js";
import { proofSchema, storedProofSchema } from "../review/proof.js";
import { judgementSchema } from "../review/rubric.js";
import { changesSchema, landingSchema, mergeFailureSchema, mergeSchema } from "../review/work.js";
import { inboxMessageSchema } from "../runs/run.js";
import { spentSchema } from "../spend/allowance.js";
import { NO_USAGE, usageSchema } from "../spend/usage.js";
import { taskDefinitionSchema } from "./definition.js";
import { slaStageSchema } from "./sla.js";
import { snapshotSchema } from "./snapshot.js";

export const TASK_STATUSES = [
  "pending",
  "execution",
  "clarification",
  "review",
  "awaiting_approval",
  "done",
  "failed",
] as const;
export const taskStatusSchema = z.enum(TASK_STATUSES);
export type TaskStatus = z.infer<typeof taskStatusSchema>;

export function holdsSlot(status: TaskStatus): status is "execution" | "clarification" | "review" {
  return status === "execution" || status === "clarification" || status === "review";
}

export function hasEnded(status: TaskStatus): boolean {
  return status === "done" || status === "failed";
}

/** The list may grow. */
export const failureCodeSchema = z.enum([
  "checks_failed",
  "timeout",
  "provider_error",
  "runner_error",
  "max_turns",
  "stuck",
  "dependency_failed",
  "rejected",
  "cancelled",
  "deadline_missed",
  "quality_gate",
  "vetoed",
  "workspace_error",
  "damaged_state",
  "internal_error",
]);
export const failureSchema = z.object({ code: failureCodeSchema, message: z.string() });
export type Failure = z.infer<typeof failureSchema>;

export const exchangeSchema = z.object({
  question: z.string(),
  answer: z.string(),
  by: z.enum(["orchestrator", "person"]),
});
export type Exchange = z.infer<typeof exchangeSchema>;

/** A task's definition with its references resolved: `assignTo` is set, and `dependsOn` holds ids. */
export const taskSpecSchema = taskDefinitionSchema.extend({
  id: z.string(),
  missionId: z.string().optional(),
  assignTo: z.string(),
  // Reopening adds to these two, so the limits on input would make its record unreadable.
  description: z.string().default(""),
  expectations: z.array(expectationSchema).default([]),
  /** Whether it works in a checkout of its own. */
  isolated: z.literal(true).optional(),
  /** Its place among tasks of one priority, where that is not its id's. */
  rank: z.string().optional(),
  /** Set if it resolves the conflicts of `mission sync`. `start` merges the branch `base`, at `commit`, with markers. */
  sync: z
    .object({
      base: z.string(),
      commit: z.string(),
      start: z.string(),
      conflicts: z.array(z.string()),
      subject: z.string(),
    })
    .optional(),
});
export type TaskSpec = z.infer<typeof taskSpecSchema>;

/** The orchestrator's choice for a task whose dependencies failed. */
export const resolutionSchema = z.object({
  action: z.enum(["absorb", "retry", "fail"]),
  reason: z.string(),
  description: z.string().optional(),
  /** The dependencies that it was asked about. */
  failedIds: z.array(z.string()),
});
export type Resolution = z.infer<typeof resolutionSchema>;

export const rewriteSchema = z.object({ before: z.string(), after: z.string(), reason: z.string() });

/** Taken from the settings each time the task gets a slot, and each time it is assessed. */
const taskLimitsSchema = z.object({
  maxRetries: z.number(),
  maxFixAttempts: z.number(),
  maxQuestionRounds: z.number(),
  timeoutMs: z.number(),
  reviewers: z.number().optional(),
  audit: z.boolean().optional(),
  gates: z.array(approvalGateSchema).optional(),
  escalation: escalationSchema.shape.steps.optional(),
  /** Whether an embedder's hooks run before it completes. */
  hasCompletionHooks: z.boolean().optional(),
  /** For the gates' conditions. */
  missionName: z.string().optional(),
});
export type TaskLimits = z.infer<typeof taskLimitsSchema>;

const workingContextSchema = z.object({
  spec: taskSpecSchema,
  limits: taskLimitsSchema,
  /** How many runs, conversations, approvals and messages the task has had. Their ids come from these. */
  counters: z.object({ run: z.number(), session: z.number(), approval: z.number(), message: z.number() }),
  retries: z.number(),
  fixAttempts: z.number(),
  questionRounds: z.number(),
  /** Runners in a row that died, or never started, without adding a reply. */
  crashes: z.number(),
  /** Why the current run's runner could not start. */
  launchError: z.string().optional(),
  /** Working time of this attempt's ended runs. */
  workedMs: z.number(),
  /** The conversation that the next run continues. Without one, it starts afresh. */
  sessionId: z.string().optional(),
  /** The run that is intended, live or not yet collected. */
  run: z
    .object({
      id: z.string(),
      pid: z.number().optional(),
      /** Whether it continues an earlier run's conversation. */
      resumes: z.boolean(),
      /** The last turn whose interim reply was considered, and how many such replies cost a classifier call. */
      interimTurn: z.number(),
      classified: z.number(),
    })
    .optional(),
  /** Messages that the transcript is not yet known to hold. */
  inbox: z.array(inboxMessageSchema),
  /** What people had sent when the work was handed back for review. Its agent gets that only if it runs again. */
  heldBack: z.array(inboxMessageSchema).optional(),
  /** What the agent asked, or may have asked. */
  question: z
    .object({
      text: z.string(),
      source: z.enum(["tool", "final", "live"]),
      callId: z.string().optional(),
      /** The question in the classifier's words. */
      gist: z.string().optional(),
      /** Why it goes to a person. */
      forPerson: z.string().optional(),
      /** It asks for a permission. Only a person decides, and it uses no round. */
      permission: z.literal(true).optional(),
    })
    .optional(),
  exchanges: z.array(exchangeSchema),
  /** The agent's report: its last reply, after `earlierReport`, which is what it reported before this round of work. */
  output: z.string().optional(),
  earlierReport: z.string().optional(),
  /** The latest messages and feedback from people that the agent has read. The audit and the judges count them in the task. */
  fromPeople: z.array(z.string()).optional(),
  unanswered: z.string().optional(),
  /** This attempt's notes for its agent's memory, where they go once it is done. */
  lessons: z.array(z.string()).optional(),
  checks: z.array(checkResultSchema),
  filesCreated: z.array(z.string()),
  filesEdited: z.array(z.string()),
  usage: usageSchema,
  /** What last went wrong. It is the task's failure in `failed`, and a retry's briefing otherwise. */
  lastFailure: failureSchema
    .extend({
      retryable: z.boolean(),
      detail: z.string().optional(),
      /** Set where it failed only because what it depends on was cancelled or rejected. */
      followsStop: z.literal(true).optional(),
    })
    .optional(),
  approval: pendingApprovalSchema.optional(),
  decisions: z.array(decisionSchema),
  /** Names of variables that a person let this task's commands see, beside its agent's `env`. */
  grantedEnv: z.array(z.string()),
  /** What counts against its budget. */
  spent: z.optional(spentSchema),
  /** The verdicts so far on the `llm_review` under way. */
  judgements: z.array(judgementSchema).optional(),
  corrections: z.array(correctionSchema).optional(),
  /** Places in `spec.expectations` of the checks that have had their one chance of correction. */
  settledChecks: z.array(z.number()).optional(),
  passedGates: z.array(z.string()).optional(),
  /** How many steps of its escalation were taken, and the model that one of them chose. */
  escalation: z.object({ steps: z.number(), model: z.string().optional(), firstAgent: z.string() }).optional(),
  rewrites: z.array(rewriteSchema).optional(),
  /** Choices made for it, the one not yet carried out, and the failed dependencies that it goes without. */
  resolutions: z.number().optional(),
  resolution: resolutionSchema.optional(),
  waived: z.array(z.string()).optional(),
  /** Times that it was retried for a dependant's sake. */
  dependantRetries: z.number().optional(),
  changes: changesSchema.optional(),
  proof: storedProofSchema.optional(),
  /** What its work had shown when it was last reopened. */
  earlierProof: proofSchema.optional(),
  /** Rounds that this attempt has had to restore what was flagged. It gets one. */
  restoreRounds: z.number().optional(),
  /** The fingerprints of flags that a person approved. */
  acceptedFlags: z.array(z.string()).optional(),
  /** Whether another task may have changed the folder since this one first started in it. */
  overlapped: z.boolean().optional(),
  merge: mergeSchema.optional(),
  /** The checks that fail on the merged tree, while it is in the merge queue. */
  mergeFailures: z.array(mergeFailureSchema).optional(),
  /** Set once a batch has left this attempt's work out. It must then pass the checks of these tasks too. */
  landsAlone: z.object({ clashesWith: z.array(z.string()) }).optional(),
  /** Times that this attempt's work went back to its agent because its branch had moved. */
  mergeRounds: z.number().optional(),
  landing: landingSchema.optional(),
  /** Whether it is paused by itself or with its mission. Once that is `lifted`, a task in review waits for a slot. */
  pause: z.enum(["task", "mission", "lifted"]).optional(),
  /** When its last pause ended. A gate's timeout counts anew from then. */
  resumedAt: z.number().optional(),
  /** A person holds its folder, has handed it back for review, or has worked in it at some time. */
  takeover: z.enum(["held", "handed_back", "past"]).optional(),
  /** Whether this attempt goes on in the checkout of the one before, and not in a clean one. */
  keepsWork: z.literal(true).optional(),
  /** The model that a person chose for it, in place of its agent's. */
  model: z.string().optional(),
});

/** What a done task has to show for itself. */
const resultSchema = workingContextSchema.pick({
  limits: true,
  retries: true,
  fixAttempts: true,
  output: true,
  unanswered: true,
  checks: true,
  filesCreated: true,
  filesEdited: true,
  changes: true,
  proof: true,
  earlierProof: true,
  acceptedFlags: true,
  merge: true,
  landing: true,
});
type Result = z.infer<typeof resultSchema>;

/** What a task had when it was reopened, and has again if that is called off. */
const fallbackSchema = z.object({
  runsBefore: z.number(),
  before: resultSchema,
  description: z.string(),
  expectations: z.array(expectationSchema),
  ...taskDefinitionSchema.pick({ attachments: true, readOnly: true }).shape,
});
export type Fallback = z.infer<typeof fallbackSchema>;

/** `round` is that of its mission's final checks in which `checks` failed. */
const mendingSchema = fallbackSchema.extend({ round: z.number(), checks: z.array(brokenCheckSchema) });
export type Mending = z.infer<typeof mendingSchema>;

const taskContextSchema = workingContextSchema.extend({
  wasDone: z.literal(true).optional(),
  /** A person has edited it since its last run, so that what its review has found is outdated. */
  isEdited: z.boolean().optional(),
  /** What it had landed when it was last reopened. */
  landed: z
    .object({
      commits: z.array(z.string()),
      filesCreated: z.array(z.string()),
      filesEdited: z.array(z.string()),
      folder: z.string().optional(),
    })
    .optional(),
  /** Set while it is reopened for a follow-up, or by an edit of its text or its checks. */
  followUp: fallbackSchema.optional(),
  /** Set while it is reopened because its mission's final result fails a check. */
  mending: mendingSchema.optional(),
  /** The final checks that a person waived here, and the last round in which one would neither waive nor mend them. */
  waivers: z.array(z.object({ key: z.string(), by: z.string() })).optional(),
  declinedRound: z.number().optional(),
  /** The attempts of fix rounds and follow-ups that were called off. Their work is kept, and no later attempt takes it up. */
  leftWork: z.array(z.string()).optional(),
});
export type TaskContext = z.infer<typeof taskContextSchema>;

/** With every key, so that it can replace another. */
export function resultOf(task: Result): Result {
  return Object.fromEntries(resultSchema.keyof().options.map((key) => [key, task[key]])) as Result;
}

export function newTaskContext(spec: TaskSpec): TaskContext {
  return {
    spec,
    limits: { maxRetries: 0, maxFixAttempts: 0, maxQuestionRounds: 0, timeoutMs: 0 },
    counters: { run: 0, session: 0, approval: 0, message: 0 },
    retries: 0,
    fixAttempts: 0,
    questionRounds: 0,
    crashes: 0,
    workedMs: 0,
    inbox: [],
    exchanges: [],
    checks: [],
    filesCreated: [],
    filesEdited: [],
    usage: NO_USAGE,
    decisions: [],
    grantedEnv: [],
  };
}

export const taskRecordSchema = z.object({
  id: z.string(),
  status: taskStatusSchema,
  createdAt: z.number(),
  startedAt: z.number().optional(),
  sla: slaStageSchema.optional(),
  /** The latest statuses that the task entered, oldest first. The last is its current one. */
  history: z.array(z.object({ status: taskStatusSchema, at: z.number() })),
  snapshot: snapshotSchema(taskContextSchema),
});
export type TaskRecord = z.infer<typeof taskRecordSchema>;
