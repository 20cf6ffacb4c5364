// Keeps the checkout of a task that has landed for the next task, with what setup installed in it.
// Installed packages know their absolute path, so such a checkout never moves. It is a folder `checkout.<random>`, and its
// task's name is a link to that. While it is spare, the link is named `.spare-<its folder>`. Only the process that made a
// checkout reuses it, so any spare that another has left is removed.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { basename, join } from "node:path";
import type { Preparation } from "../../domain/ports/checkouts.js";
import { createLocalWorkspaces } from "../local.js";
import { createCheckout, type Made, type StartingPoint } from "./checkout.js";
import { checkoutAt, type Layout } from "./layout.js";
import { clearRecord, discard, folderOf, placeOf, removeFolder } from "./record.js";
import type { Repository } from "./repository.js";
import { type Origin, originOf, recipeOf, reuse } from "./reuse.js";

const FOLDER = "checkout.";
const SPARE = ".spare-";
const MAX_SPARES = 8;
const IDLE_MS = 10 * 60_000;

/** By their folders, the checkouts of tasks that may be reused. */
const origins = new Map<string, Origin>();
/** By their folders, oldest first. */
const spares = new Map<string, { origin: Origin; timer: NodeJS.Timeout }>();
const removals = new Map<string, Promise<void>>();

/**
 * Like `createCheckout`, but from a spare if one can be proven to give the same. A task that has had a checkout gets that
 * `former` folder again if it is free, since its agent's conversation names the path.
 */
export async function openCheckout(
  repo: Repository,
  start: StartingPoint,
  how: Preparation,
  former?: string,
): Promise<Made> {
  const { taskId } = how;
  forgetOrigin(repo, taskId);
  if (!how.mayReuse) return createCheckout(repo, start, how);
  const recipe = await recipeOf(repo, how);
  // What a killed supervisor's checks left running could write to the spare.
  await createLocalWorkspaces(repo.paths).reapChecks();
  const spare = fs.lstatSync(placeOf(repo, taskId), { throwIfNoEntry: false })
    ? undefined
    : claim(repo, taskId, recipe, former);
  const reused = spare?.recipe === recipe ? await reuse(repo, spare, start, how) : undefined;
  // Tools keep things elsewhere by a project's path, as Poetry does its environments, so a fresh checkout has a new one.
  if (spare && !reused && basename(folderOf(repo, taskId)) !== former) {
    await discard(repo, taskId);
    fs.symlinkSync(newName(), placeOf(repo, taskId));
  }
  const dir = folderOf(repo, taskId);
  const made = reused ?? (await createCheckout(repo, start, how));
  const origin = reused?.origin ?? (await originOf(repo, dir, made, recipe));
  if (origin && dir !== placeOf(repo, taskId)) origins.set(dir, origin);
  return made;
}

/** Ends the task's hold on its checkout, whose files must no longer be needed. */
export async function releaseCheckout(layout: Layout, taskId: string): Promise<void> {
  const dir = folderOf(layout, taskId);
  const origin = origins.get(dir);
  origins.delete(dir);
  if (!origin) return discard(layout, taskId);
  await clearRecord(layout, taskId);
  fs.renameSync(placeOf(layout, taskId), linkTo(dir));
  spares.set(dir, { origin, timer: setTimeout(() => removeSpare(dir), IDLE_MS).unref() });
  for (const oldest of sparesOf(layout).slice(0, -MAX_SPARES)) removeSpare(oldest);
}

/** For a checkout that a person may have open. What their editor saves later must not reach another task. */
export function forgetOrigin(layout: Layout, taskId: string): void {
  origins.delete(folderOf(layout, taskId));
}

/** Removes this process's spares. */
export async function removeSpares(layout: Layout): Promise<void> {
  const inRoot = ([dir]: [string, unknown]) => dir.startsWith(`${layout.root}/`);
  for (const entry of [...origins].filter(inRoot)) origins.delete(entry[0]);
  for (const dir of sparesOf(layout)) removeSpare(dir);
  await Promise.all([...removals].filter(inRoot).map(([, removal]) => removal));
}

/** Removes the spares that a killed supervisor left. */
export async function removeLeftSpares({ root }: Layout): Promise<void> {
  for (const name of fs.existsSync(root) ? fs.readdirSync(root) : []) {
    const dir = join(root, name.slice(SPARE.length));
    if (name.startsWith(SPARE + FOLDER) && !spares.has(dir)) await removeSpare(dir);
  }
}

/** Links the task to its `former` folder, or to a spare of this `recipe`, or else to a folder that is yet to be made. */
function claim(layout: Layout, taskId: string, recipe: string, former?: string): Origin | undefined {
  const place = placeOf(layout, taskId);
  const wanted = former === undefined ? undefined : join(layout.root, basename(former));
  const fitting = sparesOf(layout).findLast((one) => spares.get(one)?.origin.recipe === recipe);
  const dir = wanted && (spares.has(wanted) || isFree(layout, wanted)) ? wanted : fitting;
  const spare = dir === undefined ? undefined : spares.get(dir);
  if (dir === undefined || !spare) {
    fs.symlinkSync(dir === undefined ? newName() : basename(dir), place);
    return undefined;
  }
  clearTimeout(spare.timer);
  spares.delete(dir);
  // The user may have deleted it.
  if (!fs.lstatSync(linkTo(dir), { throwIfNoEntry: false })) return claim(layout, taskId, recipe);
  fs.renameSync(linkTo(dir), place);
  return spare.origin;
}

function newName(): string {
  return FOLDER + randomBytes(4).toString("hex");
}

function isFree({ root }: Layout, dir: string): boolean {
  const holders = fs.readdirSync(root).map((name) => checkoutAt(join(root, name)));
  return basename(dir).startsWith(FOLDER) && !holders.includes(dir);
}

/** Never rejects. Its link goes last, so the next supervisor finds what is left. */
function removeSpare(dir: string): Promise<void> {
  clearTimeout(spares.get(dir)?.timer);
  spares.delete(dir);
  const removal =
    removals.get(dir) ??
    removeFolder(dir)
      .then(() => fs.rmSync(linkTo(dir), { force: true }))
      .catch(() => {})
      .finally(() => removals.delete(dir));
  removals.set(dir, removal);
  return removal;
}

function sparesOf({ root }: Layout): string[] {
  return [...spares.keys()].filter((dir) => dir.startsWith(`${root}/`));
}

function linkTo(dir: string): string {
  return join(dir, "..", SPARE + basename(dir));
}
