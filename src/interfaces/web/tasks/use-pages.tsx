import { type ReactNode, useState } from "react";
import { tokensText as countText } from "../../wording.js";

const PAGE_SIZE = 50;

/** One page of a long list, and the buttons that turn it. A new `key` goes back to the first. */
export function usePages<T>(items: T[], key = ""): { shown: T[]; pager: ReactNode } {
  const [turned, turn] = useState({ key, page: 0 });
  const last = Math.max(0, Math.ceil(items.length / PAGE_SIZE) - 1);
  const page = turned.key === key ? Math.min(turned.page, last) : 0;
  const first = page * PAGE_SIZE;
  const shown = items.slice(first, first + PAGE_SIZE);
  const pager = last > 0 && (
    <div className="row">
      <button type="button" disabled={page === 0} onClick={() => turn({ key, page: page - 1 })}>
        Previous
      </button>
      <button type="button" disabled={page === last} onClick={() => turn({ key, page: page + 1 })}>
        Next
      </button>
      <span className="muted small">
        {countText(first + 1)} to {countText(first + shown.length)} of {countText(items.length)}
      </span>
    </div>
  );
  return { shown, pager };
}
