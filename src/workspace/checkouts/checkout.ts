// Makes, reads and moves one task's checkout.
// A file that setup made or changed, or that a check created, is no part of the work for as long as it stays as they left
// it. Once the agent changes it, all of it is. Ignored files are part of the work only once they are added to git.
import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Preparation } from "../../domain/ports/checkouts.js";
import type { CheckResult } from "../../domain/review/expectation.js";
import { asInput } from "../git.js";
import { createLocalWorkspaces } from "../local.js";
import { noteVenvs } from "../trees/environment.js";
import { isVenv } from "../trees/packages.js";
import { noteSetUp } from "./altered-files.js";
import { type Kept, keep, readKept, treeOf } from "./commits.js";
import { copyFiles } from "./copy-files.js";
import { statWithin } from "./folders.js";
import { throwIfDiskFull } from "./full-disk.js";
import { byAuthor, notByHand, startLog } from "./hand-edits.js";
import { gitAt } from "./index-file.js";
import { hasOwnRepository } from "./own-repository.js";
import { type CheckoutRecord, clearRecord, folderOf, readRecord, removeFolder, writeRecord } from "./record.js";
import type { Repository } from "./repository.js";
import { type Scan, scan } from "./scan.js";
import { runSetup } from "./setup.js";
import { MANIFEST, type Reads, watchReads } from "./setup-inputs.js";
import { holderOf, isSubmodule, type Listing, objectOf } from "./submodules.js";
import { type Difference, differencesBetween, inverse, listingOf, revert, writeTree } from "./trees.js";
import { leftBySetup, saveNamed, setAside } from "./untracked-files.js";
import { fill, resetRepository, rewrite } from "./write-files.js";

export type StartingPoint = Pick<CheckoutRecord, "attempt" | "since" | "base">;

export interface Made {
  record: CheckoutRecord;
  failedSetup?: CheckResult;
  /** What setup was seen to do, if it ran in a new checkout that may be reused. */
  setup?: { command: string; reads?: Reads };
}

/** Replaces whatever is there with a clean checkout of `base`. The caller writes its record. */
export async function createCheckout(
  repo: Repository,
  { attempt, since, base }: StartingPoint,
  preparation: Preparation,
): Promise<Made> {
  const dir = folderOf(repo, preparation.taskId);
  // The setup of a killed supervisor may still be writing there.
  await createLocalWorkspaces(repo.paths).reapChecks();
  await clearRecord(repo, preparation.taskId);
  await removeFolder(dir);
  await mkdir(repo.dirOf(preparation.taskId), { recursive: true });
  await fill(repo, dir, base);
  const record: CheckoutRecord = {
    attempt,
    since,
    base,
    held: base,
    state: "working",
    excluded: [],
    copied: [],
    prefix: repo.prefix,
    named: preparation.named,
    fromSetup: [],
    fromChecks: [],
    isSetupDue: true,
  };
  return setUp(repo, record, preparation, { isWatched: preparation.mayReuse });
}

/**
 * Gives the checkout the files of `commit`, with the agent's HEAD at the kept work's base, and remakes it if it is gone.
 * Ignored files and setup's stay, and all else goes. A setup that fails here is left for the checks to show, since the
 * agent may be able to mend it, and runs again at the next move. `scanned` saves reading the files a second time.
 */
export async function moveCheckout(
  repo: Repository,
  kept: Kept,
  commit: string,
  preparation: Preparation,
  scanned?: Scan,
): Promise<CheckoutRecord> {
  const { taskId } = preparation;
  const found = await readRecord(repo, taskId);
  const before = found?.attempt === kept.attempt ? found : (await createCheckout(repo, kept, preparation)).record;
  const [from, to] = await Promise.all([listingOf(repo, before.held), listingOf(repo, commit)]);
  const manifests = differencesBetween(from, to).filter(([path, entry]) => MANIFEST.test(path) || isSubmodule(entry));
  const isOutdated = ([path, , meant]: Difference) => (to.get(path) ?? "") !== meant;
  const isIncomplete = lacksSetupFiles(repo, taskId, before);
  const isSetupDue = before.isSetupDue || manifests.length > 0 || before.fromSetup.some(isOutdated) || isIncomplete;
  writeRecord(repo, taskId, { ...before, state: "away", isSetupDue });

  const dir = folderOf(repo, taskId);
  const seen = (!isIncomplete && scanned) || (await scan(repo, dir, before.held, before));
  const { git, files } = seen;
  const fromSetup = before.fromSetup.filter((entry) => !isOutdated(entry) && (files.get(entry[0]) ?? "") === entry[1]);
  const furnished = revert(to, inverse(fromSetup));
  const hidden = await rewrite(repo, seen, furnished, fromSetup.length > 0 ? undefined : commit);
  if (before !== found || before.base !== kept.base || !hasOwnRepository(dir) || repo.isCache)
    await resetRepository(repo, git, kept.base, { files: to, hidden });
  await mkdir(repo.dirOf(taskId), { recursive: true });

  const state = (await treeOf(repo, commit)) === kept.tree ? "reviewed" : "away";
  const { named } = preparation;
  const moved: CheckoutRecord = {
    ...before,
    named,
    base: kept.base,
    held: commit,
    state,
    fromSetup,
    fromChecks: [],
    isSetupDue,
  };
  // A package manager may resolve markers by itself, and the agent would never see those that the work still has.
  const waits = !isSetupDue || (await hasMarkers(repo, to, manifests));
  const record = waits ? moved : (await setUp(repo, moved, preparation)).record;
  startLog(repo, taskId);
  return writeRecord(repo, taskId, record);
}

/** Whether something that setup or copyFiles made is gone, as after `git clean -fdx`. */
function lacksSetupFiles(repo: Repository, taskId: string, { excluded, fromSetup }: CheckoutRecord): boolean {
  const created = fromSetup.flatMap(([path, , meant]) => (meant ? [] : path));
  return [...excluded, ...created].some((path) => !statWithin(folderOf(repo, taskId), path));
}

/**
 * Sets aside all that will not land. `isSetupDue` says that the checkout must be moved before it is checked: what setup
 * made was altered or is gone, or is for other manifests than `commit` has.
 */
export async function strip(
  repo: Repository,
  commit: string,
  preparation: Preparation,
): Promise<{ untracked: string[]; isSetupDue: boolean }> {
  const { taskId, setup } = preparation;
  const untracked = await notByHand(repo, taskId, () => setAside(repo, preparation, { alteredToo: true }));
  const record = await readRecord(repo, taskId);
  if (!record) return { untracked, isSetupDue: true };
  const isOutdated =
    Boolean(setup) &&
    (record.manifests ?? (await manifestsOf(repo, record.base))) !== (await manifestsOf(repo, commit));
  const isSetupDue = record.isSetupDue || isOutdated || lacksSetupFiles(repo, taskId, record);
  if (isSetupDue) writeRecord(repo, taskId, { ...record, isSetupDue });
  return { untracked, isSetupDue };
}

async function manifestsOf(repo: Repository, commit: string): Promise<string> {
  const listing = await listingOf(repo, commit);
  const paths = [...listing.keys()].filter((path) => MANIFEST.test(path)).sort();
  const manifests = paths.map((path) => [path, listing.get(path)]);
  return createHash("sha256").update(JSON.stringify(manifests)).digest("hex");
}

/** The tree of the work as it stands. */
export async function readWork(repo: Repository, taskId: string, record: CheckoutRecord): Promise<string> {
  const { files } = await scan(repo, folderOf(repo, taskId), record.base, record);
  return writeTree(repo, revert(files, [...record.fromSetup, ...record.fromChecks]));
}

/** How a reviewed checkout has changed since: what a person did, what checks did, and all the files that checks have left. */
export async function sinceReview(
  repo: Repository,
  taskId: string,
  record: CheckoutRecord,
): Promise<{ scanned: Scan; byHand: Difference[]; byChecks: Difference[]; fromChecks: Difference[] }> {
  const scanned = await scan(repo, folderOf(repo, taskId), record.held, record);
  const held = await listingOf(repo, record.held);
  const files = revert(scanned.files, record.fromSetup);
  const { byHand, byChecks } = byAuthor(repo, taskId, differencesBetween(held, revert(files, record.fromChecks)));
  const edited = new Set(byHand.map(([path]) => path));
  const fromChecks = differencesBetween(held, files).filter(([path, , meant]) => !meant && !edited.has(path));
  return { scanned, byHand, byChecks, fromChecks };
}

/** Puts any work under its ref, and saves the files that checks name, before the checkout goes. */
export async function saveWork(repo: Repository, taskId: string, record: CheckoutRecord | undefined): Promise<void> {
  if (!record) return;
  const tree = record.state === "away" ? record.held : await readWork(repo, taskId, record);
  await saveNamed(repo, taskId, record, tree);
  if (record.state === "away") return;
  const isWork = tree !== (await treeOf(repo, record.base)) || (await readKept(repo, taskId, record.attempt));
  if (isWork) await keep(repo, taskId, { ...record, tree });
}

/** Hands a reviewed checkout back to its agent. */
export async function reopen(repo: Repository, taskId: string, record: CheckoutRecord): Promise<CheckoutRecord> {
  const { fromChecks } = await sinceReview(repo, taskId, record);
  return writeRecord(repo, taskId, { ...record, state: "working", exact: undefined, fromChecks });
}

async function setUp(
  repo: Repository,
  record: CheckoutRecord,
  preparation: Preparation,
  { isWatched = false } = {},
): Promise<Made> {
  const { taskId, setup: command } = preparation;
  let result: CheckResult | undefined;
  let reads: Reads | undefined;
  const dir = folderOf(repo, taskId);
  const fresh = await copyFiles(repo, dir, preparation);
  const copied = [...new Set([...(record.copied ?? record.excluded), ...fresh])];
  let excluded = [...new Set([...record.excluded, ...fresh])];
  let left: Partial<CheckoutRecord> = {};
  if (command) {
    const run = () => runSetup(repo, command, preparation);
    if (isWatched) ({ result, reads } = await watchReads(repo, dir, await listingOf(repo, record.held), run));
    else result = await run();
    await throwIfDiskFull(repo, result);
    excluded = [...new Set([...excluded, ...(await ignoredIn(repo, taskId, record.held))])];
    const manifests = await manifestsOf(repo, record.held);
    left = { ...(await leftBySetup(repo, taskId, { held: record.held, excluded })), manifests };
    noteVenvs(dir, venvsOfSetup(repo, taskId));
  }
  const failedSetup = result?.passed === false ? result : undefined;
  if (!failedSetup) excluded = excluded.filter((path) => statWithin(dir, path));
  // Even without a command, a fresh file can differ from its commit: one whose line ends break the attributes, say.
  const { files } = await scan(repo, dir, record.held, { excluded, copied });
  const fromSetup = differencesBetween(await listingOf(repo, record.held), files);
  const isSetupDue = failedSetup !== undefined;
  if (excluded.length > 0) noteSetUp(repo, taskId);
  return {
    record: { ...record, ...left, excluded, copied, fromSetup, isSetupDue },
    failedSetup,
    ...(command && { setup: { command, reads } }),
  };
}

/** Those in the project's folder and in the folders above it, nearest first. */
function venvsOfSetup(repo: Repository, taskId: string): string[] {
  const parts = repo.prefix.split("/").filter(Boolean);
  return Array.from({ length: parts.length + 1 }, (_, up) => parts.slice(0, parts.length - up))
    .flatMap((folder) => [".venv", "venv"].map((name) => join(...folder, name)))
    .filter((path) => isVenv(join(folderOf(repo, taskId), path)));
}

async function ignoredIn(repo: Repository, taskId: string, commit: string): Promise<string[]> {
  const git = await gitAt(repo, folderOf(repo, taskId), commit);
  const found = await git.entries(["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"]);
  // That also lists a folder which only happens to hold nothing but ignored files.
  const input = asInput(found.map((path) => `./${path.replace(/\/$/, "")}`));
  const ignored = await git.entries(["check-ignore", "--no-index", "-z", "--stdin"], { input, allowExitOne: true });
  return ignored.map((path) => path.slice(2));
}

async function hasMarkers(repo: Repository, listing: Listing, files: Difference[]): Promise<boolean> {
  for (const [path, entry] of files) {
    if (!entry.startsWith("100")) continue;
    const { git } = await holderOf(repo, listing, path);
    if (/^<{7} /m.test(await git(["cat-file", "blob", objectOf(entry)]))) return true;
  }
  return false;
}
