import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    setupFiles: ["test/support/setup.ts"],
    // Generous, because these only bound a hang: tests wait for conditions, and CI machines are small.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 20 } },
    maxWorkers: 3,
    projects: [
      {
        extends: true,
        test: { name: "main", include: ["test/**/*.test.ts"], exclude: ["test/package/**", "test/browser/**"] },
      },
      // These need Chromium, so only `npm run test:full` runs them.
      { extends: true, test: { name: "browser", include: ["test/browser/**/*.test.ts"] } },
      // These install from the registry, so they have a script of their own: `npm run test:package`.
      { extends: true, test: { name: "package", include: ["test/package/**/*.test.ts"], testTimeout: 600_000 } },
    ],
  },
});
