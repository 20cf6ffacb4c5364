// Where checkouts live: outside the project, so that the user's test runner, linter and editor do not find them.
import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import type { Env } from "../../domain/config/model.js";
import type { ProjectPaths } from "../../domain/config/paths.js";
import { topOf } from "../sandbox/repository-paths.js";
import { findRoot, rootName } from "./root.js";

export const ASIDE = ".aside";

export interface Layout {
  /** Holds a checkout for each task, or a link to one, named after the task. */
  root: string;
  /** The real path of the project's folder. */
  dir: string;
  /** The top of the user's working tree. */
  top: string;
  /** The project's folder within that, or "". */
  prefix: string;
  paths: ProjectPaths;
  env: Env;
  /** The checkouts only repeat what a remote holds, as a worker's do. */
  isCache: boolean;
  dirOf(taskId: string): string;
}

/** With a `role`, the checkouts are apart from those of a supervisor that runs its agents in the same project folder. */
export function layoutOf(paths: ProjectPaths, env: Env, role?: string): Layout {
  const dir = existsSync(paths.dir) ? realpathSync.native(paths.dir) : paths.dir;
  const stateHome = [env.XDG_STATE_HOME, process.env.XDG_STATE_HOME].find((path) => path && isAbsolute(path));
  const parent = join(stateHome ?? join(homedir(), ".local", "state"), "polpo", "checkouts");
  const root = role ? join(parent, `${rootName(dir)}.${role}`) : findRoot(parent, dir);
  const top = topOf(dir) ?? dir;
  const prefix = relative(top, dir);
  return {
    root,
    dir,
    top,
    prefix,
    paths,
    env,
    isCache: role !== undefined,
    dirOf: (taskId) => join(checkoutAt(join(root, nameOf(taskId))), prefix),
  };
}

/** The folder that this entry of a root stands for. */
export function checkoutAt(place: string): string {
  const isLink = lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? join(dirname(place), basename(readlinkSync(place))) : place;
}

export function tasksWithFilesAside({ root }: Layout): string[] {
  const names = existsSync(root) ? readdirSync(root) : [];
  return names.filter((name) => name.endsWith(ASIDE)).map((name) => idOf(name.slice(0, -ASIDE.length)));
}

/** A task's id as one part of a path or a ref. */
export function nameOf(taskId: string): string {
  return taskId.replace(/[^\w-]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function idOf(name: string): string {
  return name.replace(/%([\da-f]{4})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}
