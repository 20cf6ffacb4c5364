// Where a round's state is kept, and how the soak reads it from outside, without the code that is under test.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { followEvents, storedVerdicts, verdictsIn } from "./observe.mjs";

export const STORAGE_KINDS = ["file", "sqlite", "postgres"];

const NO_TABLE_YET = /no such table|does not exist|SQLITE_BUSY/;

/** `server` is the soak's PostgreSQL. `newEvents` gives the events stored since its last call. */
export function storageOf(kind, dir, server) {
  if (kind === "file") {
    const [newEvents, verdicts] = [followEvents(dir), () => storedVerdicts(dir)];
    return { settings: {}, runsDir: join(dir, ".polpo/state/runs"), newEvents, verdicts, close() {} };
  }
  const { settings, query, close } = kind === "sqlite" ? sqlite(dir) : postgres(dir, server);
  const rowsOf = (text) =>
    query(text).catch((error) => {
      if (NO_TABLE_YET.test(error.message)) return [];
      throw error;
    });
  let seen = 0;
  return {
    settings: { storage: kind, ...settings },
    runsDir: join(dir, ".polpo/state/spool/runs"),
    async newEvents() {
      const rows = await rowsOf(`SELECT seq, at, type, data FROM events WHERE seq > ${seen} ORDER BY seq`);
      const events = rows.map(({ seq, at, type, data }) => ({ seq: Number(seq), at, type, data: JSON.parse(data) }));
      seen = events.at(-1)?.seq ?? seen;
      return events;
    },
    async verdicts() {
      const rows = await rowsOf("SELECT body FROM records UNION ALL SELECT data FROM events");
      return rows.flatMap(({ body }) => verdictsIn(body));
    },
    close,
  };
}

function sqlite(dir) {
  const path = join(dir, ".polpo/state/polpo.db");
  let client;
  return {
    async query(text) {
      // Opening it would create it.
      if (!existsSync(path)) return [];
      client ??= (await import("@libsql/client")).createClient({ url: pathToFileURL(path).href });
      return (await client.execute(text)).rows;
    },
    close: () => client?.close(),
  };
}

/** It is never asked while the server is down. */
function postgres(dir, { url }) {
  const databaseSchema = basename(dir).replaceAll("-", "_");
  let pool;
  return {
    settings: { databaseUrl: url, databaseSchema },
    async query(text) {
      const { Pool } = await import("pg");
      pool ??= new Pool({ connectionString: url, options: `-c search_path=${databaseSchema}` }).on("error", () => {});
      return (await pool.query(text)).rows;
    },
    close: () => pool?.end(),
  };
}
