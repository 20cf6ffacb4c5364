import type { PageQuery, Store } from "../domain/ports/store.js";
import type { Collection, RecordOf } from "../domain/storage/records.js";

/** Every page of a query in turn. None is empty. */
export async function* pagesOf<C extends Collection>(
  store: Store,
  collection: C,
  query: PageQuery,
): AsyncGenerator<RecordOf<C>[]> {
  for (let { after } = query; ; ) {
    const page = await store.page(collection, { ...query, after });
    if (page.length === 0) return;
    yield page;
    after = page.at(-1)?.id;
  }
}
