// A checkpoint is one commit, so that all of it is pushed and fetched together. Its first parent is the task's base, and
// any others are the agent's stashes. Its message names the files that were left out of it.
import * as z from "zod";
import { commitTree } from "../../workspace/checkouts/commits.js";
import { nameOf } from "../../workspace/checkouts/layout.js";
import type { Repository } from "../../workspace/checkouts/repository.js";
import { fromJson } from "./rows.js";

const SUBJECT = /^Work of task \S+, not landed\n/;

export interface Checkpoint {
  tree: string;
  /** Oldest first. */
  stashes: string[];
  /** Files whose changes it lacks, since they hold a secret. */
  omitted: string[];
}

export function writeCheckpoint(
  repo: Repository,
  { task_id: taskId, base }: { task_id: string; base: string },
  { tree, stashes, omitted }: Checkpoint,
): Promise<string> {
  const trailer = omitted.length > 0 ? `\nPolpo-Omitted: ${JSON.stringify(omitted)}\n` : "";
  const input = `Work of task ${nameOf(taskId)}, not landed\n${trailer}`;
  return commitTree(repo, tree, [base, ...stashes], input);
}

/** Before the first checkpoint, and after a merge, `work` is a commit like any other, which has only its tree. */
export async function readCheckpoint(
  repo: Repository,
  { base, work }: { base: string; work: string },
): Promise<Checkpoint> {
  const text = await repo.git(["log", "-1", "--no-show-signature", "--no-notes", "--format=%T %P%n%B", work, "--"]);
  const [ids = "", message = ""] = text.split(/\n(.*)/s);
  const [tree = "", , ...stashes] = ids.split(" ");
  if (work === base || !SUBJECT.test(message)) return { tree, stashes: [], omitted: [] };
  const omitted = fromJson(z.array(z.string()), /\nPolpo-Omitted: ([^\n]*)/.exec(message)?.[1]) ?? [];
  return { tree, stashes, omitted };
}
