import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { removeProviderVariables } from "../../scripts/keyless-env.mjs";

removeProviderVariables();

// Tasks' checkouts go here, and git reads none of this machine's config.
const stateHome = realpathSync(mkdtempSync(join(tmpdir(), "polpo-state-")));
Object.assign(process.env, { XDG_STATE_HOME: stateHome, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" });
afterAll(() => rmSync(stateHome, { recursive: true, force: true, maxRetries: 3 }));
