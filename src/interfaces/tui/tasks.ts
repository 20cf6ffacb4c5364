import { proofLines, proofSummary } from "../../domain/review/proof-text.js";
import type { Task, TaskDetail } from "../../domain/views.js";
import type { CommandContext } from "../cli/context.js";
import { block, bold, dim, type Line } from "../cli/lines.js";
import { markdownSummary } from "../cli/markdown.js";
import { stateSpan, statusSpan } from "../cli/present/format.js";
import { taskDetailLines, workLines } from "../cli/present/tasks.js";
import type { Size } from "../cli/run/screen.js";
import { activityText, costText, elapsedText, tokensText, waitText } from "../wording.js";
import { Change } from "./diff.js";
import type { Focus } from "./feed.js";
import { Pager, Picker } from "./scroll.js";
import { steer, steeringLegend } from "./steering.js";
import { cell, filled, rule, wrap } from "./text.js";
import { transcriptBlocks } from "./transcript.js";
import type { Context, Key, Legend, Pane, Question, View } from "./view.js";

/** From this width on, the transcript is beside the list instead of under it. */
const WIDE = 140;

/** What the keys show of a task in place of its transcript. */
const READINGS = new Map<string, Reading>([
  ["d", "diff"],
  ["v", "proof"],
  ["i", "details"],
]);
type Reading = keyof ReturnType<typeof newPagers>;

/** The tasks, and the selected one's transcript, diff, proof or details. */
export class TasksView implements View {
  /** Whether the transcript has the whole screen, and the keys that move. */
  isZoomed = false;
  readonly #context: Context;
  readonly #cli: CommandContext;
  readonly #picker = new Picker<Task>();
  readonly #details = new WeakMap<TaskDetail, Line[]>();
  readonly #change: Change;
  #pagers = newPagers();
  #chosen: Reading = "transcript";
  #shown: Reading = "transcript";
  #isWhole = false;
  #attempt: number | undefined;

  constructor(context: Context, cli: CommandContext) {
    this.#context = context;
    this.#cli = cli;
    this.#change = new Change(context);
  }

  get taskId(): string | undefined {
    return this.#picker.id;
  }

  draw({ columns, rows }: Size): Pane[] {
    const { tasks } = this.#context.feed;
    if (!this.#selected()) this.#picker.id = tasks[0]?.id;
    const task = this.#selected();
    if (!task) {
      const words = `No tasks yet. Ask for some in the chat (3), or: ${this.#cli.command("run", "mission.yaml")}`;
      return [{ columns, lines: [rule("", "", columns), ...wrap(words, columns)] }];
    }
    if (this.isZoomed) return [{ columns, lines: this.#reading(task, { columns, rows }) }];
    if (columns >= WIDE) {
      const half = Math.floor(columns / 2) - 1;
      const size = { columns: half, rows };
      return [this.#list(size), this.#reading(task, size)].map((lines) => ({ columns: half, lines }));
    }
    const above = Math.min(tasks.length + 1, rows < 10 ? rows : Math.floor(rows / 2));
    const below = rows - above > 1 ? this.#reading(task, { columns, rows: rows - above }) : [];
    return [{ columns, lines: [...filled(this.#list({ columns, rows: above }), above), ...below] }];
  }

  legend(): Legend {
    const task = this.#selected();
    if (!task) return [["Tab", "next screen"]];
    const legend: Legend = this.isZoomed
      ? [
          ["↑↓", "scroll"],
          ["Esc", "back"],
        ]
      : [
          ["↑↓", "select"],
          ["Enter", "open"],
        ];
    const readings = [...READINGS].map(([key, name]): Legend[number] => [
      key,
      name === this.#chosen ? "transcript" : name,
    ]);
    return [...legend, ...steeringLegend(task), ...readings];
  }

  press({ name }: Key): Question | string | undefined {
    const task = this.#selected();
    if (!task) return undefined;
    const asked = steer(name, { ...task, pausedBy: this.#focus(task).detail?.pausedBy }, this.#context);
    if (asked) return asked;
    const reading = READINGS.get(name);
    if (name === "return" || name === "escape") this.isZoomed = name === "return";
    else if (reading) {
      this.#chosen = reading === this.#chosen ? "transcript" : reading;
      this.#change.forget();
    } else if (name === "e") this.#isWhole = !this.#isWhole;
    else if (name === "[" || name === "]") {
      const latest = this.#focus(task).detail?.sessionIds.length;
      if (!latest) return undefined;
      const wanted = Math.max(1, (this.#attempt ?? latest) + (name === "[" ? -1 : 1));
      [this.#attempt, this.#pagers] = [wanted < latest ? wanted : undefined, newPagers()];
    } else if (this.isZoomed) this.#pagers[this.#shown].press(name);
    else {
      this.#picker.press(name, this.#context.feed.tasks);
      if (this.#picker.id !== task.id) [this.#attempt, this.#pagers] = [undefined, newPagers()];
    }
    return undefined;
  }

  #list({ columns, rows }: Size): Line[] {
    const { tasks } = this.#context.feed;
    return [
      rule("", `${this.#picker.indexIn(tasks) + 1} of ${tasks.length}`, columns),
      ...this.#picker.show(tasks, rows - 1, (task, isSelected) => {
        const words =
          task.displayStatus === "awaiting_approval"
            ? "for you"
            : task.status === "done" && !task.verified && "unverified";
        const state = words ? statusSpan("awaiting_approval", words) : stateSpan(task);
        const title = isSelected ? bold(task.title) : task.title;
        const start = [isSelected ? "› " : "  ", cell(state, columns < 60 ? 10 : 13), " "];
        return columns < 60
          ? [...start, title]
          : [...start, cell(title, Math.floor(columns * 0.33)), "  ", dim(this.#doing(task))];
      }),
    ];
  }

  /** Why it waits or failed, or what it does and has cost. */
  #doing(task: Task): string {
    const run = this.#context.feed.status?.runs.find(({ taskId }) => taskId === task.id);
    const { usd, tokens } = task.usage;
    const cost = usd === null ? `${tokensText(tokens)} tokens` : costText(usd);
    return (
      this.#whyStill(task) ??
      [elapsedText(task), cost, run ? activityText(run) : proofSummary(task)].filter(Boolean).join(" · ")
    );
  }

  /** Without the words that would fill a narrow column before the cause is named. */
  #whyStill(task: Task): string | undefined {
    const approval = this.#context.feed.approvals.find(({ taskId }) => taskId === task.id);
    const { question, permission } = approval ?? {};
    return (
      task.failure?.message ??
      (question && !permission ? markdownSummary(question, 300) : question) ??
      approval?.reason ??
      waitText(task)
        ?.replace("its dependency ", "")
        .replace(/To go on: `polpo \w+ resume \S+`/, "Press p to go on.")
    );
  }

  #reading(task: Task, { columns, rows }: Size): Line[] {
    const focus = this.#focus(task);
    const { detail, problem, attempt = 0, messages, pruned } = focus;
    this.#shown = this.#chosen === "transcript" && messages.length === 0 && !pruned ? "details" : this.#chosen;
    const pager = this.#pagers[this.#shown];
    const why = this.#whyStill(task);
    let blocks: Line[][] = [[dim(problem ?? "Reading…")]];
    if (detail && this.#shown === "details") blocks = [this.#detailLines(detail)];
    else if (detail && this.#shown === "diff") blocks = [this.#change.lines(detail)];
    else if (detail && this.#shown === "proof") blocks = [workLines({ ...detail, output: undefined }).slice(1)];
    else if (detail) {
      const ending = block(this.#attempt ? "" : (why ?? "")).map((text) => statusSpan(task.displayStatus, text));
      const proof = task.status === "done" && !this.#attempt ? proofLines(task) : [];
      blocks = [...transcriptBlocks(focus, this.#isWhole), [...ending, ...proof]];
    }
    const lines = pager.show(blocks, { columns, rows: rows - 1 });
    const attempts = detail?.sessionIds.length ?? 0;
    const remarks = [
      this.#shown === "transcript" ? task.agentName : this.#shown,
      attempts > 1 && `attempt ${attempt} of ${attempts}`,
      pager.remark,
    ];
    return [rule(bold(task.title), remarks.filter(Boolean).join(" · "), columns), ...lines];
  }

  #detailLines(detail: TaskDetail): Line[] {
    const lines = this.#details.get(detail) ?? taskDetailLines(detail, this.#cli);
    this.#details.set(detail, lines);
    return lines;
  }

  #focus({ id }: Task): Focus {
    return this.#context.feed.focus(id, this.#attempt);
  }

  #selected(): Task | undefined {
    return this.#context.feed.tasks.find(({ id }) => id === this.#picker.id);
  }
}

function newPagers(): Record<"transcript" | "diff" | "proof" | "details", Pager> {
  return { transcript: new Pager({ follows: true }), diff: new Pager(), proof: new Pager(), details: new Pager() };
}
