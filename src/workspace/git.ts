import { askGit } from "./run-git.js";

const MAX_OUTPUT = 2 ** 20;

/** `diff-index`, unlike `diff`, never takes the index's lock, which an agent's own git command may need just then. */
const DIFF = ["diff-index", "--relative", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"];

export interface GitChanges {
  /** Tracked files that differ from the last commit. */
  changed: string[];
  untracked: string[];
}

/** What git sees in `dir`, relative to it. Undefined where there is no git or no repository. */
export async function gitChanges(dir: string): Promise<GitChanges | undefined> {
  const untracked = await git(dir, ["ls-files", "--others", "--exclude-standard", "-z"]);
  if (untracked === undefined) return undefined;
  // This fails before the first commit. Unlike a list of names, it leaves out files that were only touched.
  const counts = (await git(dir, [...DIFF, "--numstat", "-z", "HEAD", "--", "."])) ?? "";
  const changed = entries(counts).map((entry) => entry.replace(/^\S+\t\S+\t/, ""));
  const isProjects = (path: string) => !path.startsWith(".polpo/");
  return { changed: changed.filter(isProjects), untracked: entries(untracked).filter(isProjects) };
}

/** The patch from the last commit to these files as they are. */
export function gitDiff(dir: string, paths: string[]): Promise<string | undefined> {
  return git(dir, [...DIFF, "--patch", "HEAD", "--", ...paths]);
}

function entries(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

function git(cwd: string, args: string[]): Promise<string | undefined> {
  return askGit(cwd, process.env, ["--literal-pathspecs", ...args], MAX_OUTPUT);
}
