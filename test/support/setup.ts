import { afterAll } from "vitest";
import { removeCheckouts, removeProviderVariables } from "../../scripts/keyless-env.mjs";

removeProviderVariables();
// A worker is ended without its exit handlers.
afterAll(() => removeCheckouts());

// Git reads none of this machine's config.
Object.assign(process.env, { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" });
