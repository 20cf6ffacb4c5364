// What an approval's prompt says, and what a line typed at it means.
import type { ApprovalKind } from "../../../domain/task.js";

export type Step = "choice" | "feedback" | "reason";

export type Decision = { verb: "approve" | "reject"; note?: string } | { verb: "revise"; note: string };

/** The kinds that are about work which has been done. */
const CAN_SEND_BACK: readonly string[] = ["completion", "review", "escalation", "correction"];

/** A decision, the step to ask next, or `later` to put it off. */
export function interpret(kind: ApprovalKind, step: Step, text: string): Decision | Step | "later" {
  if (step === "feedback") return text ? { verb: "revise", note: text } : "choice";
  if (step === "reason") return { verb: "reject", note: text || undefined };
  const word = text.toLowerCase();
  if (word === "") return "choice";
  if (word === "later") return "later";
  if (word === "reject") return "reason";
  // Short words such as "a" or "no" may well be the answer to a question, so only whole commands count there.
  if (kind === "question") return { verb: "approve", note: text };
  if (kind === "unanswered") return word === "accept" ? { verb: "approve" } : { verb: "approve", note: text };
  if (["a", "approve", "y", "yes"].includes(word)) return { verb: "approve" };
  if (["s", "send", "send back", "revise"].includes(word) && CAN_SEND_BACK.includes(kind)) return "feedback";
  if (word === "r") return "reason";
  return word === "l" ? "later" : "choice";
}

export function hintFor(kind: ApprovalKind, step: Step): string {
  if (step === "feedback") return "What should change? (An empty line goes back.)";
  if (step === "reason") return "Why is it rejected? (You may leave this empty.)";
  if (kind === "question") return 'Type your answer (never a secret), "reject" or "later"';
  if (kind === "unanswered") return 'Type your answer, "accept" (as it is), "reject" or "later"';
  return `[a]pprove, [r]eject${CAN_SEND_BACK.includes(kind) ? ", [s]end back" : ""} or [l]ater, then Enter`;
}
