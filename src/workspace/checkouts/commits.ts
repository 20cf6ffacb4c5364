// The commits that we make: an attempt's work, kept under `tasks/<task>/<attempt>`, and the one that lands.
import type { Commits } from "../../domain/ports/checkouts.js";
import { idOf, nameOf } from "./layout.js";
import { readRefs, setRef } from "./refs.js";
import type { Repository, RepositoryInfo } from "./repository.js";

/** In the last paragraph, to which the user's hooks may add. `commitToLand` quotes any other such line. */
const TASK_TRAILER = /\n\nPolpo-Task: (\S+)(\n.+)*\n*$/;

const REMEMBERED = 1000;

/** A kept commit tells all that is needed to make its checkout again. */
export interface Kept extends Commits {
  attempt: string;
  tree: string;
}

/** The same tree on the same base stays the same commit. */
export async function keep(repo: Repository, taskId: string, about: Omit<Kept, "work">): Promise<Kept> {
  const { attempt, since, base, tree } = about;
  const last = await readKept(repo, taskId, attempt);
  if (last?.tree === tree && last.base === base && last.since === since) return last;
  const input = `Work of task ${nameOf(taskId)}, not landed\n\nPolpo-Since: ${since}\n`;
  const work = await commitTree(repo, tree, [base], input);
  await setRef(repo, attemptRef(repo, taskId, attempt), work);
  return { attempt, since, base, tree, work };
}

/** The work of this attempt or, without one, of the task's latest. */
export async function readKept(repo: Repository, taskId: string, attempt?: string): Promise<Kept | undefined> {
  const refs = await readRefs(repo, `${repo.namespace}/tasks/${nameOf(taskId)}/`);
  const ref = attempt === undefined ? [...refs.keys()].sort(byAttempt).at(-1) : attemptRef(repo, taskId, attempt);
  const work = ref && refs.get(ref);
  if (!ref || !work) return undefined;
  const [base = "", tree = "", ...message] = (
    repo.commits.get(work)?.text ?? (await log(repo, "%P%n%T%n%B", "-1", work))
  ).split("\n");
  const since = /^Polpo-Since: (\w+)$/m.exec(message.join("\n"))?.[1] ?? base;
  return { attempt: idOf(ref.slice(ref.lastIndexOf("/") + 1)), since, base, work, tree };
}

/** The refs of each task's attempts, oldest first. */
export async function keptRefs(repo: RepositoryInfo): Promise<Map<string, string[]>> {
  const folder = `${repo.namespace}/tasks/`;
  const refs = [...(await readRefs(repo, folder)).keys()];
  const byTask = new Map<string, string[]>();
  for (const ref of refs.sort(byAttempt)) {
    const id = idOf(ref.slice(folder.length, ref.lastIndexOf("/")));
    byTask.set(id, [...(byTask.get(id) ?? []), ref]);
  }
  return byTask;
}

/** It bears the date of `work`, so that a repeat gives the same commit. */
export async function commitToLand(
  repo: Repository,
  taskId: string,
  { tree, onto, work, message, merged }: { tree: string; onto: string; work: string; message: string; merged?: string },
): Promise<string> {
  const date = repo.commits.get(work)?.date ?? (await log(repo, "%cd", "--date=raw", "-1", work));
  const text = message
    .replaceAll("\0", "")
    .trim()
    .replace(/^(?=[ \t]*polpo-task[ \t]*:)/gim, "> ");
  const input = `${text || "Land a task's work"}\n\nPolpo-Task: ${nameOf(taskId)}\n`;
  return commitTree(repo, tree, merged ? [onto, merged] : [onto], input, date);
}

/** `date` is as `git log --date=raw` gives it. */
export async function commitTree(
  repo: Repository,
  tree: string,
  parents: string[],
  input: string,
  date: string = rawDate(new Date()),
): Promise<string> {
  const env = { GIT_AUTHOR_DATE: `@${date}`, GIT_COMMITTER_DATE: `@${date}` };
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  const commit = await repo.git(args, { input, env });
  rememberTree(repo, commit, tree, { date, text: `${parents.join(" ")}\n${tree}\n${input}` });
  return commit;
}

/** Oldest first. */
export async function landedBetween(repo: Repository, since: string, tip: string): Promise<string[]> {
  const messages = await log(repo, "%B", "-z", "--reverse", "--topo-order", `${since}..${tip}`);
  return [...new Set(messages.split("\0").flatMap((message) => taskOfCommit(message) ?? []))];
}

export function taskOfCommit(message: string): string | undefined {
  const name = TASK_TRAILER.exec(message)?.[1];
  return name && idOf(name);
}

/** Takes the id of a commit or a tree, never a ref. */
export async function treeOf(repo: Repository, commit: string): Promise<string> {
  const known = repo.commits.get(commit)?.tree;
  if (known) return known;
  const tree = await repo.git(["rev-parse", "--verify", `${commit}^{tree}`]);
  rememberTree(repo, commit, tree);
  return tree;
}

export function rememberTree(
  { commits }: Repository,
  commit: string,
  tree: string,
  more?: { date: string; text: string },
): void {
  if (commits.size > REMEMBERED) commits.clear();
  commits.set(tree, { tree }).set(commit, { tree, ...more });
}

export function attemptRef({ namespace }: Repository, taskId: string, attempt: string): string {
  return `${namespace}/tasks/${nameOf(taskId)}/${nameOf(attempt)}`;
}

function byAttempt(one: string, other: string): number {
  return one.localeCompare(other, "en", { numeric: true });
}

function rawDate(date: Date): string {
  const east = -date.getTimezoneOffset();
  const zone = String(Math.floor(Math.abs(east) / 60) * 100 + (Math.abs(east) % 60)).padStart(4, "0");
  return `${Math.floor(date.getTime() / 1000)} ${east < 0 ? "-" : "+"}${zone}`;
}

function log({ git }: Repository, format: string, ...args: string[]): Promise<string> {
  return git(["log", "--no-show-signature", "--no-notes", `--format=${format}`, ...args, "--"]);
}
