import { afterAll } from "vitest";
import { removeCheckouts, removeProviderVariables } from "../../scripts/keyless-env.mjs";

removeProviderVariables();
// A worker is ended without its exit handlers.
afterAll(() => removeCheckouts());

// Git reads none of this machine's config.
Object.assign(process.env, { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" });

// It doubles the start of every Node process, and only the package's tests reach beyond loopback.
if (!process.env.REACHES_REGISTRY) delete process.env.NODE_EXTRA_CA_CERTS;
