import type { ProjectPaths } from "../domain/paths.js";
import type { Baselines } from "../domain/ports/checkouts.js";

export function createBaselines(_paths: ProjectPaths): Baselines {
  throw new Error("unwritten");
}
