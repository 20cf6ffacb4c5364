import type { Approval } from "../../../domain/views.js";
import { block, bold, dim, indented, type Line, table } from "../lines.js";
import type { Session } from "../session.js";

/** What waits, why, and the commands that decide it. */
export function approvalLines(approval: Approval, session: Session): Line[] {
  const command = (verb: string, ...text: string[]) => session.command("approval", verb, approval.id, ...text);
  const answer = [dim("answer:"), command("approve", "your answer")];
  const ways = {
    completion: [
      [dim("approve:"), command("approve")],
      [dim("send back:"), command("revise", "what to change")],
    ],
    question: [answer],
    unanswered: [answer, [dim("accept as it is:"), command("approve")]],
  }[approval.kind];
  return [
    [bold(approval.title), ` (${approval.id})`],
    ...indented([...reasonLines(approval), ...table([...ways, [dim("reject:"), command("reject")]])]),
  ];
}

export function reasonLines({ reason, question }: Approval): Line[] {
  return [...block(reason), ...(question && !reason.includes(question) ? block(`Question: ${question}`) : [])];
}
