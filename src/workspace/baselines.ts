import type { ProjectPaths } from "../domain/paths.js";
import type { Baselines } from "../domain/ports/checkouts.js";

export function createBaselines(_paths: ProjectPaths): Baselines {
  const none = async () => undefined;
  return { take: none, drop: none, list: async () => [], compare: async () => ({ changes: [], before: none, after: none }) };
}
