import { enqueueActions, type ParameterizedObject, setup } from "xstate";
import type { NewEvent } from "../../domain/events/events.js";
import type { Commits } from "../../domain/ports/checkouts.js";
import type { Audit } from "../../domain/review/audit.js";
import type { CheckResult } from "../../domain/review/expectation.js";
import type { Landing, Merge, MergeFailure } from "../../domain/review/work.js";
import type { Resolution, TaskContext, TaskSpec, TaskStatus } from "../../domain/tasks/task.js";
import { effect } from "../effect.js";
import * as approvalActions from "./actions/approvals.js";
import * as changeActions from "./actions/changes.js";
import * as checkoutActions from "./actions/checkouts.js";
import * as deadlockActions from "./actions/deadlocks.js";
import * as editingActions from "./actions/editing.js";
import * as escalationActions from "./actions/escalation.js";
import * as givingUpActions from "./actions/giving-up.js";
import * as judgeActions from "./actions/judges.js";
import * as proofActions from "./actions/proof.js";
import * as questionActions from "./actions/questions.js";
import * as reopeningActions from "./actions/reopening.js";
import * as reviewActions from "./actions/review.js";
import * as runActions from "./actions/runs.js";
import type { Update } from "./actions/shared.js";
import * as steeringActions from "./actions/steering.js";
import type * as outputs from "./events.js";
import type { TaskEvent, TaskMoved } from "./events.js";
import * as decisionGuards from "./guards/decisions.js";
import * as editingGuards from "./guards/editing.js";
import * as proofGuards from "./guards/proof.js";
import * as questionGuards from "./guards/questions.js";
import * as recoveryGuards from "./guards/recovery.js";
import * as reopeningGuards from "./guards/reopening.js";
import * as reviewGuards from "./guards/review.js";
import * as runGuards from "./guards/runs.js";
import * as steeringGuards from "./guards/steering.js";

/** A new task needs only its `spec`. */
export type TaskMachineInput = { spec: TaskSpec } & Partial<TaskContext>;

/** An effect gets only the id: XState stores its input, and would hand a stale copy of anything more to a rerun. */
export interface TaskEffectInput {
  taskId: string;
}

/** `enqueueActions`, for actions that name no other action, guard or effect. */
const action: <Params>(collect: Parameters<Enqueue<Params>>[0]) => Action<Params> = enqueueActions;

const notify = action<{ status: TaskStatus }>(({ context, enqueue, self }, { status }) => {
  if (self._parent) enqueue.sendParent({ type: "TASK_MOVED", taskId: context.spec.id, status } satisfies TaskMoved);
});

/** The task machine's names: its guards, its actions and the effects that `src/actors` supplies. */
export const taskSetup = setup({
  types: {} as { context: TaskContext; events: TaskEvent; input: TaskMachineInput; emitted: NewEvent },
  guards: asGuards({
    ...runGuards,
    ...questionGuards,
    ...reviewGuards,
    ...proofGuards,
    ...decisionGuards,
    ...recoveryGuards,
    ...steeringGuards,
    ...reopeningGuards,
    ...editingGuards,
  }),
  actions: {
    ...asActions({ ...runActions, ...questionActions, ...reviewActions, ...judgeActions, ...proofActions }),
    ...asActions({
      ...approvalActions,
      ...deadlockActions,
      ...escalationActions,
      ...steeringActions,
      ...givingUpActions,
      ...changeActions,
      ...checkoutActions,
    }),
    ...asActions({ ...reopeningActions, ...editingActions }),
    notifySupervisor: notify,
  },
  actors: {
    startRun: effect<outputs.Launch, TaskEffectInput>(),
    stopRun: effect<outputs.StoppedRun, TaskEffectInput>(),
    classify: effect<outputs.Classification, TaskEffectInput>(),
    answer: effect<outputs.Answer, TaskEffectInput>(),
    diff: effect<outputs.DiffResult, TaskEffectInput>(),
    reopenCheckout: effect<Commits, TaskEffectInput>(),
    runCheck: effect<CheckResult, TaskEffectInput>(),
    runTrial: effect<outputs.TrialResult, TaskEffectInput>(),
    audit: effect<Audit | null, TaskEffectInput>(),
    correct: effect<outputs.CorrectionResult, TaskEffectInput>(),
    judge: effect<outputs.JudgingResult, TaskEffectInput>(),
    runHooks: effect<outputs.HooksResult, TaskEffectInput>(),
    checkBatch: effect<void, TaskEffectInput>(),
    merge: effect<Merge, TaskEffectInput>(),
    checkMerge: effect<MergeFailure[], TaskEffectInput>(),
    checkTip: effect<MergeFailure[], TaskEffectInput>(),
    putBack: effect<CheckResult[], TaskEffectInput>(),
    land: effect<Landing | undefined, TaskEffectInput>(),
    resolve: effect<Resolution, TaskEffectInput>(),
    rewrite: effect<outputs.RewriteResult, TaskEffectInput>(),
  },
});

/** Write a state `as const satisfies StateConfig`, so that its targets keep their names for `UnknownTargets`. */
export type StateConfig = Parameters<typeof taskSetup.createStateConfig>[0];

export function taskId({ context }: { context: TaskContext }): TaskEffectInput {
  return { taskId: context.spec.id };
}

/** The entry action of a state in which the task waits for the supervisor. */
export function notifySupervisor(status: TaskStatus): { type: "notifySupervisor"; params: { status: TaskStatus } } {
  return { type: "notifySupervisor", params: { status } };
}

// Guards and actions are written as plain functions of the context. A second parameter becomes their `params`.
type Functions<Params, Result> = { [Name in keyof Params]: (context: TaskContext, params: Params[Name]) => Result };
type Guards<Params> = { [Name in keyof Params]: (args: { context: TaskContext }, params: Params[Name]) => boolean };
type Actions<Params> = { [Name in keyof Params]: Action<Params[Name]> };
type Action<Params> = ReturnType<Enqueue<Params>>;
type Enqueue<Params> = typeof enqueueActions<
  TaskContext,
  TaskEvent,
  Params & ParameterizedObject["params"],
  TaskEvent,
  never,
  never,
  never,
  never,
  NewEvent
>;

function asGuards<Params>(functions: Functions<Params, boolean>): Guards<Params> {
  const guards = {} as Guards<Params>;
  for (const name in functions) guards[name] = ({ context }, params) => functions[name](context, params);
  return guards;
}

function asActions<Params>(functions: Functions<Params, Update>): Actions<Params> {
  const actions = {} as Actions<Params>;
  for (const name in functions) {
    actions[name] = action<Params[typeof name]>(({ context, enqueue }, params) => {
      const { set, emit = [] } = functions[name](context, params);
      if (set) enqueue.assign(set);
      for (const emitted of emit) if (emitted) enqueue.emit(emitted);
    });
  }
  return actions;
}
