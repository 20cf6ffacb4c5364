import { randomBytes } from "node:crypto";
import { inject, onTestFinished } from "vitest";
import { startPostgres as startServer } from "../../scripts/postgres.mjs";

export interface Postgres {
  url: string;
  /** Ends the server with SIGKILL. */
  kill(): Promise<void>;
  /** Brings it back on the same port, with its data. */
  start(): Promise<void>;
  stop(): Promise<void>;
}

/** An unused schema on the server that the files in test/database/ share. Never kill that server. */
export function freshDatabase(): { url: string; schema: string } {
  return { url: inject("postgresUrl"), schema: `test_${randomBytes(6).toString("hex")}` };
}

/** A server of the test's own. Call it before making the project, so that it is removed after the project has stopped. */
export async function startPostgres(): Promise<Postgres> {
  const server = await startServer();
  onTestFinished(server.stop);
  return server;
}
