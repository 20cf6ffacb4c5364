import { join } from "node:path";
import type { Env } from "../../domain/model.js";
import type { ProjectPaths } from "../../domain/paths.js";
import type { Checkouts } from "../../domain/ports/checkouts.js";
import { layoutOf, nameOf } from "./layout.js";

export function createCheckouts(paths: ProjectPaths, env: Env): Checkouts {
  const { root, prefix } = layoutOf(paths.dir, env);
  const unwritten = () => Promise.reject(new Error("unwritten"));
  return {
    dirOf: (taskId) => join(root, nameOf(taskId), prefix),
    uncommitted: async () => [],
    prepare: unwritten,
    snapshot: unwritten,
    merge: unwritten,
    switchTo: unwritten,
    land: unwritten,
    diff: unwritten,
    kept: async () => [],
    remove: unwritten,
  };
}
