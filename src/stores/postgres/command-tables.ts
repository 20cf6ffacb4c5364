/**
 * A row lasts for one call. `leader` names the connection that may start on it, and `caller` is the backend that waits.
 * It is unlogged: a crash of the server ends both anyway, and requests stay out of the write-ahead log.
 */
export const COMMAND_TABLES: string[] = [
  `CREATE UNLOGGED TABLE commands (
    id text PRIMARY KEY,
    leader text NOT NULL,
    caller integer NOT NULL DEFAULT pg_backend_pid(),
    sent_at timestamptz NOT NULL DEFAULT now(),
    request text NOT NULL,
    is_started boolean NOT NULL DEFAULT false,
    response text
  )`,
];
