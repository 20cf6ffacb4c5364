// Needs git 2.30 or later. docs/isolation.md says what holds for submodules, filters and other kinds of repository.
// Without `user.name` or `user.email`, commits are by Polpo <polpo@localhost>.
// Commits and refs survive a power cut. A checkout's own files are not synced, so they survive only a kill.
import type { Env } from "../../domain/config/model.js";
import type { ProjectPaths } from "../../domain/config/paths.js";
import type { Checkouts } from "../../domain/ports/checkouts.js";
import type { Compose } from "../local.js";
import type { Calls } from "./calls.js";
import { type Layout, layoutOf, tasksWithFilesAside } from "./layout.js";

/** Runs no git and loads nothing heavy until a call needs it. */
export function createCheckouts(paths: ProjectPaths, env: Env): Checkouts & { compose: Compose } {
  let found: Layout | undefined;
  const layout = () => {
    found ??= layoutOf(paths, env);
    return found;
  };
  let loading: Promise<Calls> | undefined;
  const load = () => {
    loading ??= import("./calls.js").then(({ createCalls }) => createCalls(layout()));
    return loading;
  };
  return {
    dirOf: (taskId) => layout().dirOf(taskId),
    withFilesAside: () => tasksWithFilesAside(layout()),
    uncommitted: async () => (await load()).uncommitted(),
    prepare: async (...args) => (await load()).prepare(...args),
    snapshot: async (...args) => (await load()).snapshot(...args),
    duringCheck: async (...args) => (await load()).duringCheck(...args),
    compose: async (...args) => (await load()).compose(...args),
    merge: async (...args) => (await load()).merge(...args),
    stack: async (...args) => (await load()).stack(...args),
    isUnedited: async (...args) => (await load()).isUnedited(...args),
    switchTo: async (...args) => (await load()).switchTo(...args),
    putBack: async (...args) => (await load()).putBack(...args),
    filesWithSecrets: async (...args) => (await load()).filesWithSecrets(...args),
    landedBetween: async (...args) => (await load()).landedBetween(...args),
    changeOf: async (...args) => (await load()).changeOf(...args),
    land: async (...args) => (await load()).land(...args),
    diff: async (...args) => (await load()).diff(...args),
    history: async (...args) => (await load()).history(...args),
    openAt: async (...args) => (await load()).openAt(...args),
    drop: async (...args) => (await load()).drop(...args),
    restart: async (...args) => (await load()).restart(...args),
    close: async () => (await loading)?.close(),
    kept: async () => (await load()).kept(),
    remove: async (...args) => (await load()).remove(...args),
    prune: async (...args) => (await load()).prune(...args),
  };
}
