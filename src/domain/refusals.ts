// Refusals that the web UI answers with a button, or puts in its own words. An error is only a code and a message, so
// the server writes these here and the page reads them here.

/** What has the name that a mission wants. */
export interface Namesake {
  name: string;
  id: string;
}

export const NO_LONGER_A_DRAFT = "It is no longer a draft, so nothing was changed.";

export function namesakeText(what: "An unfinished mission" | "A draft" | "A schedule", { name, id }: Namesake): string {
  return `${what} named "${name}" (${id}) has another definition. Use --replace to give it up and take this one, or rename this one.`;
}

export function namesakeIn(message: string): Namesake | undefined {
  const [, name, id] = /^[\w ]+ named "(.*)" \((\w+)\) has another definition\./s.exec(message) ?? [];
  return name && id ? { name, id } : undefined;
}

/** What a terminal is told, and what a page says in its place. A `*` stands for a value, which the page leaves out. */
const PHRASES = {
  unreachable: [
    "Cannot reach *: *. Check the URL, and that `polpo serve` is running.",
    "The server does not answer. Try again once it is back.",
  ],
  notPending: ["Approval * is not pending", "That decision is no longer open"],
  higherCap: ["Give a higher cap, with --usd or --tokens.", "Give a higher cap."],
  letItFinish: ["Let it finish with `polpo run`", "Let it finish"],
} as const;

/** The terminal's words, with these values in place of its stars. */
export function phrase(name: keyof typeof PHRASES, ...values: string[]): string {
  return PHRASES[name][0].replaceAll("*", () => values.shift() ?? "");
}

export function noSuchText(noun: "task" | "mission", name: string): string {
  return `There is no ${noun} "${name}".`;
}

/** `message` with the page's words for each of these. A page asks by id, so what it does not find was deleted. */
export function withPagePhrases(message: string): string {
  const noun = /^There is no (task|mission) "[tm]_\w+"\./.exec(message)?.[1];
  if (noun) return `There is no such ${noun}. It may have been deleted.`;
  return Object.values(PHRASES).reduce(
    (text, [terminal, page]) =>
      text.replace(new RegExp(terminal.replaceAll(".", "\\.").replaceAll("*", ".{1,500}?"), "s"), page),
    message,
  );
}
