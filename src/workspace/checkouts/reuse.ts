// Turns a checkout that one task has used into what a fresh one would be for the next, if that can be proven.
import { createHash } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import type { Preparation } from "../../domain/ports/checkouts.js";
import type { Made, StartingPoint } from "./checkout.js";
import { type CleanState, noteClean, restoreClean } from "./clean-state.js";
import { stampOfCopies } from "./copy-files.js";
import { gitAt } from "./index-file.js";
import { type CheckoutRecord, folderOf, noteOf } from "./record.js";
import type { Repository } from "./repository.js";
import { DEPENDENCY, scan } from "./scan.js";
import { type GitFile, gitFilesOfSetup, writeGitFiles } from "./setup-git-files.js";
import { isForOneTask, nextTick, outdates, type SetupInputs } from "./setup-inputs.js";
import { isSubmodule, submodulesIn } from "./submodules.js";
import { type Difference, differencesBetween, inverse, isWithin, listingOf, revert, writeTree } from "./trees.js";
import { giveRepository, resetRepository } from "./write-files.js";

/** These change how git writes other files, or which of setup's are ignored. */
const RULES = /(^|\/)\.(gitattributes|gitmodules|lfsconfig)$/;
const IGNORE_RULES = /(^|\/)\.gitignore$/;

/** A checkout as it was before its task began. */
export interface Origin {
  /** What it was made with, other than its commit. */
  recipe: string;
  record: CheckoutRecord;
  clean: CleanState;
  setup?: SetupInputs;
  gitFiles: GitFile[];
}

/** Undefined if the task must get a fresh checkout instead. The folder may then be in any state. */
export async function reuse(
  repo: Repository,
  origin: Origin,
  { attempt, since, base }: StartingPoint,
  { taskId, named }: Preparation,
): Promise<(Made & { origin: Origin }) | undefined> {
  const dir = folderOf(repo, taskId);
  const record = { ...origin.record, attempt, since, base, held: base, named };
  const { fromSetup } = record;
  try {
    const [was, is] = await Promise.all([listingOf(repo, origin.record.base), listingOf(repo, base)]);
    const changes = differencesBetween(was, is);
    if (isOutdated(origin, changes, repo.prefix)) return undefined;
    const tree = await writeTree(repo, revert(is, inverse(fromSetup)));
    const restored = await restoreClean(repo, dir, origin.clean, tree);
    if (!restored) return undefined;
    const { git, clean } = restored;
    for (const note of ["checks", "sparse"]) rmSync(noteOf(repo, dir, note), { force: true });
    if (fromSetup.length > 0) await resetRepository(repo, git, base, { files: is, hidden: [] });
    else await giveRepository(repo, git, base, { isSparse: false, hasAdded: false });
    await writeGitFiles(dir, origin.gitFiles);
    mkdirSync(repo.dirOf(taskId), { recursive: true });
    // A file that was just written can differ from its commit, if its line ends break the attributes.
    const hasAttributes = [...is.keys()].some((path) => path.endsWith(".gitattributes"));
    if (hasAttributes && (await writeTree(repo, (await scan(repo, dir, base, record)).files)) !== tree)
      return undefined;
    return { record, origin: { ...origin, record, clean } };
  } catch {
    // Its task may have left anything there, such as a folder that cannot be read. Making a fresh one reports a real fault.
    return undefined;
  }
}

/** Of a checkout that has just been made. Undefined if it is not fit for reuse. */
export async function originOf(
  repo: Repository,
  dir: string,
  { record, failedSetup, setup: ran }: Made,
  recipe: string,
): Promise<Origin | undefined> {
  const listing = await listingOf(repo, record.base);
  if (failedSetup || repo.isSparse || submodulesIn(listing).length > 0) return undefined;
  const copied = new Set(record.copied);
  const made = [...(record.furnished ?? record.excluded), ...record.fromSetup.map(([path]) => path)];
  const hasBuilt = made.some((path) => !DEPENDENCY.test(path) && !copied.has(path));
  const hasLeftAny = [...made, ...record.excluded.filter((path) => DEPENDENCY.test(path))].some(
    (path) => !copied.has(path),
  );
  const setup = ran && { ...ran, hasBuilt, hasLeftAny };
  if (setup && isForOneTask(dir, setup)) return undefined;
  // What was written in the same tick would count as changed.
  if (record.excluded.length > 0 && (await nextTick(repo, dir)) === undefined) return undefined;
  try {
    const gitFiles = setup ? gitFilesOfSetup(dir) : [];
    if (!gitFiles) return undefined;
    const tree = await writeTree(repo, revert(listing, inverse(record.fromSetup)));
    return { recipe, record, setup, gitFiles, clean: await noteClean(repo, await gitAt(repo, dir, tree), tree) };
  } catch {
    // Setup may have left a folder that cannot be read, or a process that still writes there.
    return undefined;
  }
}

export async function recipeOf(repo: Repository, how: Preparation): Promise<string> {
  const { POLPO_TASK_ID: _, ...env } = how.env;
  const setup = how.setup && [how.setup, env, how.sandbox];
  const parts = [setup, await stampOfCopies(repo, how), repo.commonDir, repo.prefix, [...repo.config]];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

function isOutdated(
  { record: { excluded, fromSetup }, setup }: Origin,
  changes: Difference[],
  prefix: string,
): boolean {
  const furnished = new Set([...excluded, ...fromSetup.map(([path]) => path)]);
  const isInTheWay = (path: string) => isWithin(furnished, path) || (furnished.size > 0 && IGNORE_RULES.test(path));
  if (changes.some(([path, entry]) => RULES.test(path) || isSubmodule(entry) || isInTheWay(path))) return true;
  return setup !== undefined && outdates(setup, changes, prefix);
}
