import { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { newId } from "../../src/domain/ids.js";
import type { PlacedQueries } from "../../src/stores/postgres/store-database.js";

/** Starting one costs seconds, so the tests of a file share it. */
let shared: PGlite | undefined;
let turn: Promise<unknown> = Promise.resolve();
let searchPath: string | undefined;

/** A connection to a schema of its own, not yet created, in a PostgreSQL that runs inside this process. */
export function pgliteLink(schema: string = newId("test")): PlacedQueries {
  shared ??= new PGlite();
  const client = shared;
  const db = drizzle(client);
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = turn.then(async () => {
      if (searchPath !== schema)
        await client.query("SELECT set_config('search_path', quote_ident($1), false)", [schema]);
      searchPath = schema;
      return work();
    });
    turn = result.catch(() => {});
    return result;
  }
  return {
    place: { kind: "postgres", url: "postgres://pglite/test", schema, leaseMs: 30_000 },
    use: (work) => inTurn(() => work(db)),
    query: <Row>(text: string, values?: unknown[]) => inTurn(async () => (await client.query<Row>(text, values)).rows),
  };
}
