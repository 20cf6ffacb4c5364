import type { Approval } from "../../../domain/views.js";
import { block, bold, dim, indented, type Line, table } from "../lines.js";
import type { Session } from "../session.js";

/** What waits, why, and the commands that decide it. */
export function approvalLines(approval: Approval, session: Session): Line[] {
  const command = (verb: string, ...text: string[]) => session.command("approval", verb, approval.id, ...text);
  const answer = [dim("answer:"), command("approve", "your answer")];
  const approve = (label: string, ...text: string[]) => [dim(label), command("approve", ...text)];
  const sendBack = approval.canRevise ? [[dim("send back:"), command("revise", "what to change")]] : [];
  const ways = {
    completion: [approve("approve:"), ...sendBack],
    question: [answer],
    unanswered: [answer, approve("accept as it is:")],
    start: [approve("start it:")],
    side_effects: [approve("run it again:")],
    escalation: [approve("try again:", "a hint for the agent")],
    budget: [
      approve("as much again:"),
      approve("a new cap:", approval.account?.cap.usd === undefined ? "--tokens" : "--usd", "N"),
    ],
    review: [
      [dim("ask them again:"), session.command("task", "retry", approval.taskId)],
      approve("vouch for it:"),
      ...sendBack,
    ],
    correction: [approve("correct it:"), [dim("keep the check:"), command("revise", "what the agent must do")]],
  }[approval.kind];
  return [
    [bold(approval.title), ` (${approval.id})`],
    ...indented([...reasonLines(approval), ...table([...ways, [dim("reject:"), command("reject")]])]),
  ];
}

export function reasonLines({ reason, question }: Approval): Line[] {
  return [...block(reason), ...(question && !reason.includes(question) ? block(`Question: ${question}`) : [])];
}
