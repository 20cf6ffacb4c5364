import { type ReactNode, useRef, useState } from "react";
import { useNeeds } from "../live/needs.js";
import { Empty, Loaded, Page } from "../parts/page.js";
import { href } from "../shell/route.js";
import { ApprovalCard } from "./approval-card.js";

/** Each card loads its own evidence. */
const STEP = 10;

/** `first` is the id of an approval to put on top. */
export function Approvals({ first }: { first?: string }): ReactNode {
  const { approvals } = useNeeds();
  const [limit, setLimit] = useState(STEP);
  const [outcome, setOutcome] = useState("");
  const report = useRef<HTMLParagraphElement>(null);
  function onDecided(text: string): void {
    setOutcome(text);
    // The button that had the focus is gone.
    report.current?.focus({ preventScroll: true });
    approvals.reload();
  }
  return (
    <Page
      title="Approvals"
      aside={
        <p ref={report} className="muted" role="status" tabIndex={-1}>
          {outcome}
        </p>
      }
    >
      <Loaded live={approvals}>
        {(waiting) => (
          <>
            {waiting.length === 0 && (
              <Empty>
                Nothing waits for you. Questions, finished work that needs approval and spent budgets will appear here.{" "}
                <a href={href()}>See what is running</a>.
              </Empty>
            )}
            {waiting
              .toSorted((a, b) => Number(b.id === first) - Number(a.id === first))
              .slice(0, limit)
              .map((approval) => (
                <ApprovalCard key={approval.id} approval={approval} onDecided={onDecided} />
              ))}
            {waiting.length > limit && (
              <div className="row">
                <button type="button" onClick={() => setLimit(limit + STEP)}>
                  Show more
                </button>
                <span className="muted">{waiting.length - limit} more are waiting.</span>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
