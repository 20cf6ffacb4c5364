export interface PostgresPlace {
  kind: "postgres";
  /** May hold a password. */
  url: string;
  schema: string;
  /** The server ends a connection that holds a lock and is silent for this long. */
  leaseMs: number;
}

/** Where a project's state is kept. */
export type StoragePlace = { kind: "file" } | { kind: "sqlite"; path: string } | PostgresPlace;
