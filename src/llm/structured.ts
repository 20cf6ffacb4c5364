import type { AssistantMessage, Context, Message } from "@earendil-works/pi-ai";
import * as z from "zod/mini";
import { inputSchemaOf } from "../lib/input-schema.js";
import { oneLine } from "../lib/text.js";
import { ModelError } from "./errors.js";
import type { Gateway } from "./gateway.js";
import { objectsIn, parseObject } from "./json.js";
import { Lookups, toolResult } from "./lookups.js";
import { INVALID_ARGUMENTS, textIn } from "./replies/reply.js";
import type { VerdictRequest } from "./verdict-request.js";

const MAX_CORRECTIONS = 2;
/** Room for several problems at once, so that one correction can mend them all. */
const MAX_PROBLEM = 3000;
const MAX_PROBLEM_SHOWN = 1000;

type Completer = Pick<Gateway, "complete">;
type Reading<T> = { verdict: T } | { problem: string };

/** Gateways whose server refused `tools` and then answered without them. */
const toolless = new WeakSet<Completer>();

/** Asks for one validated verdict. Throws `ModelError`: of kind `invalid` if corrections did not bring one. */
export async function callForVerdict<T>(gateway: Completer, request: VerdictRequest<T>): Promise<T> {
  const { name } = request.tool;
  const messages: Message[] = [{ role: "user", content: request.user, timestamp: Date.now() }];
  const lookups = new Lookups(request.tools ?? [], request.lookupLimits);
  for (let corrections = 0; ; ) {
    const reply = await ask(gateway, request, messages);
    const reading = readVerdict(reply, request.tool);
    if ("verdict" in reading) return reading.verdict;
    const onlyLooks = lookups.areIn(reply) && callsTo(name, reply).length === 0;
    if (onlyLooks && lookups.remain) {
      messages.push(reply, ...(await lookups.answer(reply, request.signal)));
      continue;
    }
    const problem = onlyLooks ? "the limit on reading is reached." : oneLine(reading.problem, MAX_PROBLEM);
    if (corrections++ === (request.maxCorrections ?? MAX_CORRECTIONS)) {
      const shown = oneLine(problem, MAX_PROBLEM_SHOWN);
      throw new ModelError("invalid", `The model gave no valid "${name}" in ${corrections} tries: ${shown}`);
    }
    const how = toolless.has(gateway) ? "Reply" : `Call the "${name}" tool once or, if you cannot call tools, reply`;
    const text = `That reply cannot be used: ${problem}\n${how} with only one JSON object that fits this schema:\n${JSON.stringify(inputSchemaOf(request.tool.schema))}`;
    messages.push(reply, ...feedback(reply, text));
  }
}

async function ask<T>(gateway: Completer, request: VerdictRequest<T>, messages: Message[]): Promise<AssistantMessage> {
  const { purpose, signal, system, tool, tools = [] } = request;
  const parameters = inputSchemaOf(tool.schema);
  const complete = (context: Omit<Context, "messages">): Promise<AssistantMessage> =>
    gateway.complete({ ...context, messages: [...messages] }, { purpose, signal });
  if (!toolless.has(gateway)) {
    try {
      return await complete({
        systemPrompt: system,
        tools: [{ name: tool.name, description: tool.description, parameters }, ...tools],
      });
    } catch (error) {
      if (!(error instanceof ModelError && error.badRequest)) throw error;
    }
  }
  const reply = await complete({
    systemPrompt: `${system}\n\nNo tools are available. In place of calling "${tool.name}" (${tool.description}), reply with only one JSON object that fits this schema:\n${JSON.stringify(parameters)}`,
  });
  toolless.add(gateway);
  return reply;
}

function readVerdict<T>(reply: AssistantMessage, { name, schema }: VerdictRequest<T>["tool"]): Reading<T> {
  const calls = callsTo(name, reply);
  if (calls.some((args) => INVALID_ARGUMENTS in args))
    return { problem: "the arguments were not a valid JSON object." };
  if (calls.length === 0 && reply.stopReason === "length")
    return { problem: "it was cut off at the output limit. Be brief." };
  const candidates = calls.length > 0 ? calls : objectsIn(textIn(reply)).map((object) => unwrapCall(object, name));
  const results = candidates.map((candidate) => schema.safeParse(candidate));
  const valid = results.filter((result) => result.success);
  // A model may quote a verdict from the material that it is judging, so neither of two is trusted.
  if (new Set(valid.map((result) => JSON.stringify(result.data))).size > 1)
    return { problem: "it held several different verdicts." };
  if (valid[0]) return { verdict: valid[0].data };
  const error = results.at(-1)?.error;
  return { problem: error ? z.prettifyError(error) : `it held neither a "${name}" call nor a JSON object.` };
}

function callsTo(name: string, reply: AssistantMessage): Record<string, unknown>[] {
  return reply.content.flatMap((block) => (block.type === "toolCall" && block.name === name ? [block.arguments] : []));
}

/** Every call must get a result before the conversation can go on. */
function feedback(reply: AssistantMessage, text: string): Message[] {
  const results = reply.content.flatMap((block) => (block.type === "toolCall" ? toolResult(block, text, true) : []));
  return results.length > 0 ? results : [{ role: "user", content: text, timestamp: Date.now() }];
}

/** A tool call written out as text. */
function unwrapCall(object: Record<string, unknown>, name: string): unknown {
  const args = object.name === name ? (object.arguments ?? object.parameters) : undefined;
  return (typeof args === "string" ? parseObject(args) : args) ?? object;
}
