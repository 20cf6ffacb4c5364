import { defineConfig } from "vitest/config";

/** These replace a module, or parts of Node. */
const MOCKING = [
  "test/actors/no-wake-ups.test.ts",
  "test/actors/isolation/failed-landing.test.ts",
  "test/lib/awake.test.ts",
  "test/stores/**/*.test.ts",
];

/**
 * These start real processes by the hundred, try every fault of a kind, or need python3 or make, so `npm test` leaves them to
 * `test:full`.
 */
const EXHAUSTIVE = [
  "test/{actors,crash-points,docs,faults}/**/*.test.ts",
  "test/examples/demo*.test.ts",
  "test/interfaces/{cli,http,inspector,mcp,tui}/**/*.test.ts",
  "test/machines/task/properties.test.ts",
  "test/operations/planning/**/*.test.ts",
  "test/review/guard/shared-folder.test.ts",
  "test/services/{notifications,schedules}/{cli,firing,outbox}.test.ts",
  "test/runner/{acp,mcp}/**/*.test.ts",
  "test/workspace/checkouts/**/*.test.ts",
  "test/workspace/trees/{composed-trees,environment}.test.ts",
];

export default defineConfig({
  test: {
    reporters: ["dot"],
    silent: "passed-only",
    globalSetup: ["test/support/try-sandbox.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Generous, because these only bound a hang: tests wait for conditions, and CI machines are small.
    testTimeout: 300_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 90_000, interval: 20 } },
    maxWorkers: 3,
    projects: [
      // Files share their worker's modules, since loading the library anew for each would add minutes.
      {
        extends: true,
        test: {
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: ["test/package/**", "test/browser/**", "test/database/**", ...MOCKING, ...EXHAUSTIVE],
          isolate: false,
        },
      },
      { extends: true, test: { name: "exhaustive", include: EXHAUSTIVE, exclude: MOCKING, isolate: false } },
      { extends: true, test: { name: "mocking", include: MOCKING } },
      // These need Chromium, so only `npm run test:full` runs them.
      { extends: true, test: { name: "browser", include: ["test/browser/**/*.test.ts"] } },
      // These need PostgreSQL's server, so the same goes for them.
      {
        extends: true,
        test: {
          name: "database",
          include: ["test/database/**/*.test.ts"],
          globalSetup: ["test/support/shared-postgres.ts"],
          isolate: false,
        },
      },
      // These install from the registry, so they have a script of their own: `npm run test:package`.
      {
        extends: true,
        test: {
          name: "package",
          include: ["test/package/**/*.test.ts"],
          testTimeout: 600_000,
          env: { REACHES_REGISTRY: "1" },
        },
      },
    ],
  },
});
