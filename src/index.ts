// The public surface. Whatever is exported here must keep working in every later release.
export type { Diagnosis, Finding } from "./domain/diagnosis.js";
export { PolpoError } from "./domain/errors.js";
export type { ExpectationType, HookCall, Hooks, TaskFacts, Veto } from "./domain/extensions.js";
export type { Clock } from "./domain/ports/clock.js";
export { detectQuestion, type QuestionVerdict } from "./domain/question/detect.js";
export type { ConfigInput } from "./input/config.js";
export { diagnose } from "./library/diagnose.js";
export { createOrchestrator } from "./library/orchestrator.js";
export { taskMachine } from "./machines/task/machine.js";
export type { AgentHandle, Orchestrator, OrchestratorOptions, TaskResult } from "./operations/orchestrator.js";
export type * from "./operations/public-types.js";
