import { dueAt, type SlaStage, stagesReached, type Timing } from "../../domain/tasks/sla.js";
import { iso } from "../../lib/time.js";
import type { Project } from "../project.js";
import type { Writer } from "../writer.js";

type Deps = { project: Project; writer: Writer };

/** Emits each stage that a deadline has reached since `timing.stage`. The caller stores the stage that it returns. */
export function announceStages(
  { project, writer }: Deps,
  about: { taskId?: string; missionId?: string; name: string },
  timing: Timing,
  isDone: boolean,
): SlaStage | undefined {
  const stages = stagesReached(timing, project.clock.now(), isDone);
  for (const stage of stages) {
    writer.emit({ type: `sla:${stage}`, data: { ...about, deadline: iso(dueAt(timing)) } });
  }
  return stages.at(-1) ?? timing.stage;
}
