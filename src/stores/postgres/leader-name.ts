import { createHash } from "node:crypto";
import { hostname } from "node:os";
import type { PostgresPlace } from "../../domain/ports/storage.js";
import type { Holder } from "../lock/holder.js";
import type { Queries } from "./link.js";

/** The name of the connection that holds the lock whose keys are $1 and $2. No row if it is free. */
export const LEADER_NAME = `
  SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND granted AND classid = $1 AND objid = $2 AND objsubid = 2
    AND datname = current_database()`;

/** The two keys of the project's advisory lock. They are positive, so that pg_locks shows them as they are. */
export function lockKeys({ schema }: PostgresPlace): [number, number] {
  const hash = createHash("sha256").update(`polpo supervisor ${schema}`).digest();
  return [hash.readUInt32BE(0) >>> 1, hash.readUInt32BE(4) >>> 1];
}

/**
 * A new name for a connection that is about to contend. It holds the holder's details, so they come and go with the
 * lock and can be read while the holder is frozen. PostgreSQL keeps 63 bytes, which leaves 38 or more for the host.
 */
export function leaderName(role: Holder["role"]): string {
  return `polpo ${role[0]} ${process.pid} ${Date.now().toString(36)} ${hostname()}`.slice(0, 63);
}

/** Who holds the project's advisory lock. A stranger, such as psql, counts as a command of no known process. */
export async function readLeader(
  link: Queries & { place: PostgresPlace },
): Promise<{ name: string; holder: Holder } | undefined> {
  const [row] = await link.query<{ application_name: string }>(LEADER_NAME, lockKeys(link.place));
  if (!row) return undefined;
  const name = row.application_name;
  const [, role, pid = 0, since = "0", host = "an unknown host"] =
    /^polpo ([so]) (\d{1,10}) ([0-9a-z]{1,9}) (.+)$/.exec(name) ?? [];
  return {
    name,
    holder: {
      role: role === "s" ? "supervisor" : "operation",
      pid: Number(pid),
      since: new Date(Number.parseInt(since, 36)).toISOString(),
      host,
    },
  };
}
