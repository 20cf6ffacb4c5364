// What a plan says besides its tasks' texts. It may be half-typed, so nothing is assumed of its shape.
import { costText, tokensText } from "../../wording.js";
import { fieldsOf } from "../parts/fields-of.js";

type Fields = Record<string, unknown>;

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** For `Facts`. It takes a mission or a task. */
export function limitFacts({ budget, deadline, maxDuration }: Fields): Record<string, string> {
  const { usd, tokens } = fieldsOf(budget);
  const caps = [
    typeof usd === "number" ? costText(usd) : textOf(usd),
    tokens === undefined ? "" : `${typeof tokens === "number" ? tokensText(tokens) : textOf(tokens)} tokens`,
  ];
  return { Budget: caps.filter(Boolean).join(", "), Deadline: spanText(deadline), "Time limit": spanText(maxDuration) };
}

export function missionFacts(mission: Fields): Record<string, string> {
  const stops = (list: unknown) =>
    listOf(list)
      .map(fieldsOf)
      .map(({ name, blocksTasks }) => `${textOf(name)}, before ${textOf(blocksTasks)}`)
      .join("; ");
  const { schedule } = mission;
  return {
    Schedule: textOf(typeof schedule === "object" ? Object.values(fieldsOf(schedule)) : schedule),
    ...limitFacts(mission),
    "You approve": titlesWith(mission, "requireApproval").join(", "),
    Checkpoints: stops(mission.checkpoints),
    "Quality gates": stops(mission.qualityGates),
    "Score needed": textOf(mission.qualityThreshold),
  };
}

/** The titles of the tasks that have this switch on. */
export function titlesWith({ tasks }: Fields, key: string): string[] {
  return listOf(tasks)
    .map(fieldsOf)
    .filter((task) => isOn(task[key]))
    .map(({ title }) => textOf(title));
}

export function isOn(value: unknown): boolean {
  return /^(true|yes|on)$/i.test(textOf(value).trim());
}

/** Milliseconds as a mission file writes them, such as `1h30m`. Nothing is rounded. */
export function durationSpelling(ms: number): string {
  let rest = ms;
  return Object.entries(UNITS)
    .map(([unit, size]) => {
      const count = Math.floor(rest / size);
      rest -= count * size;
      return count > 0 ? `${count}${unit}` : "";
    })
    .join("");
}

/** As for the server, one item may stand for a list. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null || value === "" ? [] : [value];
}

export function textOf(value: unknown): string {
  return listOf(value)
    .filter((item) => typeof item !== "object")
    .join(", ");
}

function spanText(value: unknown): string {
  return typeof value === "number" ? durationSpelling(value) : textOf(value);
}
