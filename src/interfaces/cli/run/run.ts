import type { Schedule } from "../../../domain/missions/schedule.js";
import { PolpoError } from "../../../lib/errors.js";
import { plural } from "../../../lib/text.js";
import type { Orchestrator } from "../../../operations/orchestrator.js";
import { EXIT } from "../command.js";
import { type CommandContext, inspectorLines } from "../context.js";
import type { Line } from "../lines.js";
import { loadMission } from "../mission-file.js";
import { reread } from "../polling.js";
import { outlookLines, supervisorHint } from "../present/schedules.js";
import { updateLines } from "../present/update.js";
import { Follower } from "./follower.js";
import { exitCodeOf, type Outcome, readOutcome, type Scope, unfinishedScope } from "./outcome.js";
import { openPlainView } from "./plain.js";
import { watchSignals } from "./signals.js";
import { summaryLines } from "./summary.js";

export interface RunOptions {
  file?: string;
  replace?: boolean;
  keepRunners?: boolean;
  stay?: boolean;
  inspect?: boolean;
}

const NOTHING_TO_SEE =
  "There is nothing to see in the inspector unless this process takes over: another supervisor has the machines.";

type Executed = Awaited<ReturnType<Orchestrator["missions"]["execute"]>>;

/** `polpo run`. The mission is checked and stored before supervising starts, so bad input costs nothing. */
export async function run(context: CommandContext, options: RunOptions): Promise<number> {
  const { file, replace, keepRunners, stay = false, inspect } = options;
  if (replace && file === undefined)
    throw new PolpoError(
      "invalid_input",
      "--replace needs a mission file. Name one, or leave the option out to go on with what is unfinished.",
    );
  const { output } = context;
  const link = inspect ? await context.inspect() : undefined;
  const definition = file === undefined ? undefined : await loadMission(context, file);
  const polpo = await context.polpo();
  const before = await polpo.status.show();
  const signals = watchSignals();
  try {
    const mission =
      definition && (await polpo.missions.execute({ definition, replace, update: !replace || undefined }));
    const first: Scope = mission ? scopeOf(mission) : await unfinishedScope(polpo, before);
    const warned = mission?.warnings ?? [];
    output.warn(warned);
    output.progress([
      ...(mission ? openingLines(mission, context, String(file)) : []),
      ...(stay
        ? ["Staying up until stopped.", ...outlookLines(mission?.schedule ?? before.nextSchedule, context)]
        : []),
    ]);
    if (link) output.note([...(before.supervisor ? [NOTHING_TO_SEE] : []), ...inspectorLines(link)]);

    const { progressStream } = context.output;
    const view =
      process.stdout.isTTY && progressStream.isTTY && process.env.TERM !== "dumb"
        ? (await import("./live.js")).openLiveView(progressStream, polpo, before)
        : openPlainView(context.output);
    context.warnsOfLogs = false;
    const missionId = mission && !stay ? first.missionIds[0] : undefined;
    const follower = new Follower({ polpo, view, before, missionId, stay, warned, signal: signals.stopping });
    const read = async (): Promise<Outcome> => {
      // Whatever it began with may have been deleted since, and what runs now may have begun long after.
      if (stay && !mission) return readOutcome(polpo, await unfinishedScope(polpo, await polpo.status.show()));
      const started = follower.triggered.filter(({ scheduleId }) => !mission || scheduleId === mission.schedule?.id);
      const missionIds = new Set([...first.missionIds, ...started.map((run) => run.missionId)]);
      return readOutcome(polpo, { ...first, missionIds: [...missionIds] });
    };
    let outcome: Outcome | undefined;
    try {
      await follower.follow();
      // Read while it is cheap, and before another supervisor can change it.
      if (!signals.stopping.aborted) outcome = await read();
    } finally {
      view.close();
      context.warnsOfLogs = true;
      if (signals.stopping.aborted) output.progress([stoppingText(follower.supervising, keepRunners)]);
      await polpo.stop({ keepRunners });
    }
    const interrupted = outcome === undefined;
    const ended = outcome ?? (await read());
    const schedule = await reread(() => scheduleAhead(polpo, mission));
    const outlook: Line[] = [
      ...outlookLines(schedule, context),
      ...(schedule?.nextRunAt && !schedule.problem ? [supervisorHint(context)] : []),
    ];
    // A run that has yet to start, or never will, has neither passed nor failed.
    const ran = { ...ended, missions: ended.missions.filter(({ tasks }) => tasks.length > 0) };
    output.progress(summaryLines(ran, context, interrupted, outlook));
    const { missions, tasks } = ended;
    output.result(mission ? { ...missions.at(-1), schedule } : { missions, tasks }, () => []);
    if (!interrupted) return exitCodeOf(ran) || (schedule?.problem ? EXIT.failed : EXIT.ok);
    return signals.stopping.reason === "SIGINT" ? EXIT.interrupted : EXIT.terminated;
  } finally {
    signals.release();
  }
}

/** A scheduled definition's run under way comes before its next one. */
function scopeOf({ id, schedule }: Executed): Scope {
  return { missionIds: [schedule?.lastRun?.status === "active" ? schedule.lastRun.missionId : id], taskIds: [] };
}

/** The mission's own schedule or, without a mission, the one that is due first. */
async function scheduleAhead(polpo: Orchestrator, mission: Executed | undefined): Promise<Schedule | undefined> {
  if (!mission) return (await polpo.status.show()).nextSchedule;
  // It may have been deleted meanwhile, which `show` would take for an error.
  return mission.schedule && (await polpo.schedules.list()).find(({ id }) => id === mission.schedule?.id);
}

function openingLines(mission: Executed, context: CommandContext, file: string): Line[] {
  const { name, id, resumed, schedule, update, startsOver } = mission;
  if (schedule) return [`Mission "${name}" is scheduled (${schedule.id}).`];
  if (update) return [`Updating mission "${name}" (${id}) from its edited file.`, ...updateLines(update)];
  const opening = `${resumed ? "Resuming" : "Starting"} mission "${name}" (${id}).`;
  if (!startsOver) return [opening];
  const { status, tally } = startsOver;
  const steps = [
    ["mission", "abort", id],
    // An edited file would have updated a mission that failed.
    ...(status === "failed" ? [] : [["mission", "update", file, "--mission", startsOver.id]]),
    ...(status === "completed" ? [] : [["mission", "resume", startsOver.id]]),
    ["run"],
  ];
  return [
    `"${name}" (${startsOver.id}) ended as ${status}, with ${plural(tally.done, "task")} done. This starts all of it over.`,
    `To keep that work and pay only for what ${status === "failed" ? "failed" : "changed"}, press Ctrl-C, then:`,
    ...steps.map((words) => `  ${context.command(...words)}`),
    opening,
  ];
}

function stoppingText(supervising: boolean, keepRunners: boolean | undefined): string {
  if (!supervising) return "No longer following. This stops no agent.";
  return keepRunners ? "Stopping. The agents go on working." : "Pausing the agents. Ctrl-C again ends at once.";
}
