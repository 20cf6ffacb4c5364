import { PolpoError } from "../../../domain/errors.js";
import { EXIT } from "../command.js";
import { loadMission } from "../mission-file.js";
import type { Session } from "../session.js";
import { Follower } from "./follower.js";
import { exitCodeOf, type Outcome, readOutcome, type Scope, unfinishedScope } from "./outcome.js";
import { watchSignals } from "./signals.js";
import { summaryLines } from "./summary.js";
import { openView } from "./view.js";

export interface RunOptions {
  file?: string;
  replace?: boolean;
  keepRunners?: boolean;
}

/** `polpo run`. The mission is checked and stored before supervising starts, so bad input costs nothing. */
export async function run(session: Session, { file, replace, keepRunners }: RunOptions): Promise<number> {
  if (replace && file === undefined) throw new PolpoError("invalid_input", "--replace needs a mission file.");
  const { output } = session;
  const definition = file === undefined ? undefined : await loadMission(session, file);
  const polpo = await session.polpo();
  const before = await polpo.status.show();
  const signals = watchSignals();
  try {
    const mission = definition && (await polpo.missions.execute({ definition, replace }));
    const scope: Scope = mission ? { missionIds: [mission.id], taskIds: [] } : await unfinishedScope(polpo, before);
    if (mission) {
      output.warn(mission.warnings);
      output.progress([`${mission.resumed ? "Resuming" : "Starting"} mission "${mission.name}" (${mission.id}).`]);
    }

    const view = await openView(session, polpo, before);
    session.warnsOfLogs = false;
    const follower = new Follower({ polpo, view, before, missionId: mission?.id, signal: signals.stopping });
    let outcome: Outcome | undefined;
    try {
      await follower.follow();
      // Read while it is cheap, and before another supervisor can change it.
      if (!signals.stopping.aborted) outcome = await readOutcome(polpo, scope);
    } finally {
      view.close();
      session.warnsOfLogs = true;
      if (signals.stopping.aborted) output.progress([stoppingText(follower.supervising, keepRunners)]);
      await polpo.stop({ keepRunners });
    }
    const interrupted = outcome === undefined;
    const ended = outcome ?? (await readOutcome(polpo, scope));
    output.progress(summaryLines(ended, session, interrupted));
    output.result(mission ? ended.missions[0] : { missions: ended.missions, tasks: ended.tasks }, () => []);
    if (!interrupted) return exitCodeOf(ended);
    return signals.stopping.reason === "SIGINT" ? EXIT.interrupted : EXIT.terminated;
  } finally {
    signals.release();
  }
}

function stoppingText(supervising: boolean, keepRunners: boolean | undefined): string {
  if (!supervising) return "No longer following. This stops no agent.";
  return keepRunners ? "Stopping. The agents go on working." : "Pausing the agents. Ctrl-C again ends at once.";
}
