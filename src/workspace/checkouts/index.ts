import type { Env } from "../../domain/model.js";
import type { ProjectPaths } from "../../domain/paths.js";
import type { Checkouts } from "../../domain/ports/checkouts.js";

export function createCheckouts(_paths: ProjectPaths, _env: Env): Checkouts {
  throw new Error("unwritten");
}
