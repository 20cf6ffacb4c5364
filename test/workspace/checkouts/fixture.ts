import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { projectPaths } from "../../../src/domain/config/paths.js";
import type { Preparation, TargetBranch } from "../../../src/domain/ports/checkouts.js";
import { createCheckouts } from "../../../src/workspace/checkouts/index.js";
import { git, initRepository, writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";

type Files = Record<string, string | Uint8Array>;

export const TARGET: TargetBranch = { id: "m1", name: "ship", followsHead: false };
export const POEM = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n";

export function repository(files: Files = { "a.txt": POEM }, options: Partial<Preparation> = {}) {
  const dir = tempDir();
  const start = initRepository(dir, files);
  return { start, ...projectAt(dir, options) };
}

/** The port for a project in `dir`, with shorthands for the steps that a task takes. */
export function projectAt(dir: string, options: Partial<Preparation> = {}) {
  const checkouts = createCheckouts(projectPaths(dir), process.env);
  const env = { PATH: process.env.PATH ?? "" };
  const how = (taskId: string) => ({
    taskId,
    copy: [],
    mayReuse: true,
    env,
    redact: [],
    timeoutMs: 30_000,
    signal: new AbortController().signal,
    ...options,
  });
  const prepare = (id: string, about = {}) =>
    checkouts.prepare({ attempt: "s1", target: TARGET, needs: [], ...about }, how(id));
  const work = async (id: string, files: Files = {}, about = {}) => {
    await prepare(id, about);
    writeFiles(checkouts.dirOf(id), files);
    return checkouts.dirOf(id);
  };
  const review = async (id: string) => ({
    ...(await checkouts.snapshot(id, how(id))),
    attempt: "s1",
    target: TARGET,
    message: `Do ${id}`,
  });
  const merge = async (id: string, about = {}) =>
    checkouts.merge(
      { ...(await checkouts.snapshot(id)), attempt: "s1", target: TARGET, message: `Do ${id}`, ...about },
      how(id),
    );
  return {
    dir,
    checkouts,
    how,
    prepare,
    work,
    review,
    merge,
    /** Writes files as a check would. */
    check: (id: string, files: Files) =>
      checkouts.duringCheck(id, async () => {
        writeFiles(checkouts.dirOf(id), files);
        return [];
      }),
    land: async (id: string, target = TARGET) => checkouts.land(id, target, await merge(id, { target })),
    changes: async (id: string) => (await checkouts.snapshot(id)).changes.map(({ kind, path }) => `${kind} ${path}`),
    read: (id: string, path: string) => readFileSync(join(checkouts.dirOf(id), path), "utf8"),
    landed: (path: string) => git(dir, "show", `polpo/ship:${path}`),
    subjects: (branch = "polpo/ship") => git(dir, "log", "--format=%s", branch).split("\n"),
  };
}

/** Waits until the file system's clock has moved on, as it has whenever a person takes a turn. */
export function tick(): void {
  const file = join(tempDir(), "clock");
  const now = () => {
    writeFileSync(file, "x");
    return statSync(file).ctimeMs;
  };
  for (const start = now(); now() === start; );
}
