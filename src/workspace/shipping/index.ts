// docs/shipping.md says what a user can count on.
import type { Env } from "../../domain/config/model.js";
import type { ProjectPaths } from "../../domain/config/paths.js";
import type { Shipping } from "../../domain/ports/shipping.js";
import { type Layout, layoutOf } from "../checkouts/layout.js";
import type { WithBranch } from "./branch.js";

/** For branches in the project's own repository. Runs no git and loads nothing heavy until a call needs it. */
export function createLocalShipping(paths: ProjectPaths, env: Env): Shipping {
  let found: Layout | undefined;
  const layout = () => {
    found ??= layoutOf(paths, env);
    return found;
  };
  return createShipping(layout, async (mission, work) =>
    (await import("./branch.js")).withLocalBranch(layout(), mission, work),
  );
}

export function createShipping(layout: () => Layout, withBranch: WithBranch): Shipping {
  const history = () => import("./history.js");
  const repository = async () => (await import("../checkouts/repository.js")).repositoryInfo(layout());
  let recent: { commit: string; messages: string[] } | undefined;
  return {
    currentBranch: async () => (await history()).currentBranch(await repository()),
    async recentMessages(commit) {
      if (recent?.commit !== commit)
        recent = { commit, messages: await (await history()).recentMessages(await repository(), commit) };
      return recent.messages;
    },
    diff: (mission, limit) => withBranch(mission, async (branch) => (await history()).wholeChange(branch, limit)),
    sync: (mission, options) =>
      withBranch(mission, async (branch) => (await import("./sync.js")).sync(branch, options)),
    merge: (mission, ...rest) =>
      withBranch(mission, async (branch) => (await import("./merge.js")).merge(branch, ...rest)),
    pullRequest: (mission, ...rest) =>
      withBranch(mission, async (branch) => (await import("./pull-request.js")).pullRequest(branch, ...rest)),
  };
}
