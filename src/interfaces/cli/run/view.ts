import type { Approval, MissionReport, ProjectStatus } from "../../../domain/views.js";
import type { Orchestrator } from "../../../operations/orchestrator.js";
import type { Line } from "../lines.js";
import type { Session } from "../session.js";

/** The state of the work at one moment. */
export interface Frame {
  status: ProjectStatus;
  mission?: MissionReport;
  /** Those that this run may ask about. */
  approvals: Approval[];
}

export interface View {
  /** Whether it draws frames. Otherwise they need hold only the status. */
  isLive: boolean;
  /** Prints lines that stay. */
  say(lines: Line[]): void;
  update(frame: Frame): void;
  /** Whether a person is being asked something, so that the run should not end yet. */
  isAsking(): boolean;
  close(): void;
}

/** Live progress on a terminal, and plain lines anywhere else. */
export async function openView({ output }: Session, polpo: Orchestrator, before: ProjectStatus): Promise<View> {
  if (process.stdout.isTTY && output.progressStream.isTTY && process.env.TERM !== "dumb") {
    return (await import("./live.js")).openLiveView(output.progressStream, polpo, before);
  }
  return {
    isLive: false,
    say: (lines) => output.progress(lines),
    update: ({ status }) => output.warn(missingWorkers(status)),
    isAsking: () => false,
    close() {},
  };
}

/** No event tells of this wait, and it lasts until a person acts. */
function missingWorkers({ unfinished }: ProjectStatus): string[] {
  return unfinished.flatMap(({ waitingOn = "" }) =>
    /^a worker\b.*: none is running/.test(waitingOn) ? [`Work waits on ${waitingOn}.`] : [],
  );
}
