import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { projectPaths } from "../../../src/domain/config/paths.js";
import type { CheckOptions, ComposedTree } from "../../../src/domain/ports/workspace.js";
import { createLocalWorkspaces } from "../../../src/workspace/local.js";
import { createSnapshots } from "../../../src/workspace/snapshots/index.js";
import { initRepository, writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";
import { projectAt } from "../checkouts/fixture.js";

export const PLACES = ["a checkout", "a repository", "a plain folder"] as const;

export const sh = (cwd: string, script: string) =>
  execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8", stdio: "pipe" });

interface Story {
  files: Record<string, string>;
  /** Makes ignored files: the checkout's `setup`, or what the user has done in their folder. */
  setup?: string;
  /** What the agent does. */
  work: string;
  /** The project's folder within the repository. */
  prefix?: string;
}

/** A task whose work has been reviewed. */
export async function reviewed(place: (typeof PLACES)[number], { files, setup, work, prefix = "" }: Story) {
  const top = tempDir();
  if (place === "a plain folder") writeFiles(top, files);
  else initRepository(top, files);
  const paths = projectPaths(join(top, prefix));
  writeFiles(paths.dir, { ".polpo/.gitignore": "*\n" });
  const p = projectAt(paths.dir, { setup });
  const [snapshots, isolated] = [createSnapshots(paths), place === "a checkout"];
  const workspaces = createLocalWorkspaces(paths, p.checkouts.dirOf, p.checkouts.compose);
  if (!isolated && setup) sh(paths.dir, setup);
  await (isolated ? p.prepare("t") : snapshots.take("t"));
  const workspace = await workspaces.open({ id: "t", isolated });
  sh(workspace.dir, work);
  await (isolated ? p.review("t") : snapshots.review("t"));

  const onNoTree = (reason: string) => {
    throw new Error(reason);
  };
  const run = (tree: ComposedTree, command: string, options: Partial<CheckOptions> = {}) =>
    workspace.checkOn(tree, { type: "test", command }, { ...p.how("t"), onNoTree, ...options });
  const print = async (...args: Parameters<typeof run>) => (await run(...args))?.output.trim();
  const check = async (command: string, options: Partial<CheckOptions> = {}) =>
    (await workspace.check({ type: "test", command }, { ...p.how("t"), ...options })).output.trim();
  return { paths, snapshots, dir: workspace.dir, run, print, check };
}
