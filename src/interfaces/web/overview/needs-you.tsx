import type { ReactNode } from "react";
import { APPROVAL_KINDS } from "../../../domain/approvals/kinds.js";
import { endOf, useNeeds } from "../live/needs.js";
import { InlineMarkdown } from "../markdown/markdown.js";
import { Loaded, Section } from "../parts/page.js";
import { Badge } from "../parts/status.js";
import { When } from "../parts/when.js";
import { Worded } from "../parts/worded.js";
import { href } from "../shell/route.js";
import { Row, Rows } from "./rows.js";

export function NeedsYou(): ReactNode {
  const { approvals, failures, count, dismissFailures } = useNeeds();
  const dismiss = Boolean(failures.data?.length) && (
    <button type="button" className="link" onClick={dismissFailures}>
      Dismiss failures
    </button>
  );
  return (
    <Section title="Needs you" aside={dismiss}>
      <div>
        <Loaded live={approvals}>
          {(waiting) => (
            <Rows items={waiting} most={4} rest={href("approvals")}>
              {({ id, taskId, title, kind, reason, question, permission, requestedAt }) => (
                <Row
                  to={href("approvals", id)}
                  name={title}
                  badge={<Badge tone="warn">{APPROVAL_KINDS[kind].name}</Badge>}
                  aside={<When at={requestedAt} />}
                  detail={
                    question && !permission ? (
                      <InlineMarkdown text={question} />
                    ) : (
                      (question ?? <Worded text={reason} about={taskId} />)
                    )
                  }
                />
              )}
            </Rows>
          )}
        </Loaded>
        <Loaded live={failures}>
          {(failed) => (
            <Rows items={failed} most={3} rest={`${href("tasks")}?status=failed`}>
              {(task) => (
                <Row
                  to={href("tasks", task.id)}
                  name={task.title}
                  badge={<Badge tone="bad">failed</Badge>}
                  aside={<When at={endOf(task)} />}
                  detail={<Worded text={task.failure?.message ?? ""} about={task.id} />}
                />
              )}
            </Rows>
          )}
        </Loaded>
        {count === 0 && approvals.data && failures.data && <p className="muted">Nothing needs you.</p>}
      </div>
    </Section>
  );
}
