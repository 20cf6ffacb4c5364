// Plays a careful model. Each reply follows from the request alone, save for the token that makes a call unique.
import { randomUUID } from "node:crypto";
import { effectsFile, FOR_A_PERSON, REPORT, work, workFile } from "./mission.mjs";

const REWRITTEN = "Try another way.";
/** How a person asks for a further step. */
export const askFor = (step) => `Please also ${step}.`;

export const isJudge = (request) => request.tools.includes("submit_review");
export const isAudit = (request) => request.tools.includes("submit_audit");
export const titleOf = (request) => /^# Task: (.*)$/m.exec(request.first)?.[1];
export const wasInterrupted = ({ role, text }) => role === "tool" && text.startsWith("This call was interrupted");

/** The next message in the conversation of a task whose agent plays `role`. */
export function agentReply(request, role, isolation) {
  const plan = request.first.includes(REWRITTEN) ? role.rewrittenPlan : role.plan;
  const { position, doubt } = recall(request.messages);
  const title = titleOf(request);
  const file = effectsFile(title);
  if (doubt) return call("bash", { command: `touch ${file}; cat ${file} # ${randomUUID()}` });
  const action = role.steer ? nextWhenSteered(request, plan, position) : plan[position];
  if (!action) throw new Error("the agent has reported, and nothing more was to be asked of it");
  if (action.say) return { text: action.say };
  if (action.ask) return call("ask", { question: action.ask });
  // Edits come before the effect, which so vouches for them. The pauses let a kill fall on either side of it.
  const own = isolation
    ? [`sh inspect.sh ${title}`, "mkdir -p work", `echo ${title} > ${workFile(title, action.step)}`]
    : [];
  const litter = isolation && action.step === "finish" ? (role.litter ?? []).map((leave) => leave(title)) : [];
  const edits = [...own, ...litter, action.edit?.(title)];
  const effect = `echo ${action.step} token-${randomUUID()} >> ${file}`;
  return call("bash", { command: [...edits, "sleep 0.02", effect, "sleep 0.02"].filter(Boolean).join("; ") });
}

/** It does its steps, then one for each time that it was asked for one, and reports whenever none is left. */
function nextWhenSteered({ messages }, plan, position) {
  const heard = messages.flatMap(({ role, text }) =>
    role === "user" ? [...text.matchAll(/Please also (\w+)\./g)] : [],
  );
  const steps = [...plan.filter(({ step }) => step), ...heard.map(([, step]) => work(step))];
  const reports = messages.filter(({ role, toolCalls }) => role === "assistant" && !toolCalls).length;
  return steps[position - reports] ?? REPORT;
}

/** A judge signs its verdict with `number`, that of the call. */
export function orchestratorReply(request, role, number) {
  if (isJudge(request))
    return call("submit_review", { scores: [{ dimension: "quality", score: 4, reasoning: `verdict-${number}` }] });
  if (isAudit(request)) {
    const audit = role.audit ? role.audit(request.first) : { verdict: "complete" };
    return audit ? call("submit_audit", { reason: "I read it.", ...audit }) : { text: "No view." };
  }
  if (request.tools.includes("rewrite_task")) return call("rewrite_task", { description: REWRITTEN });
  if (request.tools.includes("resolve_deadlock"))
    return call("resolve_deadlock", {
      action: role.resolution ?? "fail",
      reason: "It fits.",
      description: "Do without.",
    });
  if (request.tools.includes("classify_output")) return call("classify_output", { kind: "completion" });
  if (request.last.includes(FOR_A_PERSON)) return call("submit_answer", { answer: "Unknown.", needsHuman: true });
  return call("submit_answer", { answer: "Use JSON." });
}

/** The messages and answers in the task's latest conversation. */
export function toldTo(title, turns) {
  const messages = turns.findLast((turn) => turn.title === title)?.request.messages ?? [];
  const isMail = ({ role }, index) =>
    index > 0 && (role === "user" || messages[index - 1].toolCalls?.[0].name === "ask");
  return messages.filter(isMail).map(({ text }) => text);
}

export const tokenOf = (toolCall) => /token-\S+/.exec(toolCall?.args.command ?? "")?.[0];

/** How far the plan has come, and the token of an interrupted call whose effect is yet to be looked for. */
function recall(messages) {
  let position = 0;
  let doubt;
  for (const [index, message] of messages.entries()) {
    if (message.role !== "assistant") continue;
    const result = messages[index + 1];
    if (result && wasInterrupted(result)) {
      doubt ??= tokenOf(message.toolCalls[0]);
      continue;
    }
    if (!doubt || result.text.includes(doubt)) position++;
    doubt = undefined;
  }
  return { position, doubt };
}

function call(name, args) {
  return { calls: [{ name, args }] };
}
