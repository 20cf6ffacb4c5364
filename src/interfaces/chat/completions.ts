import { randomUUID } from "node:crypto";
import type { ChatInput, ChatReply } from "../../domain/chat.js";
import type { Orchestrator } from "../../operations/orchestrator.js";
import { describeError, errorResponse } from "./errors.js";
import { chatInputOf, parseRequest } from "./request.js";

export const MODEL = "polpo";
const SESSION_HEADER = "x-session-id";
const KEEP_ALIVE_MS = 15_000;

type Chat = Orchestrator["chat"];

export async function complete(chat: Chat, request: Request): Promise<Response> {
  const headers: Record<string, string> = {};
  try {
    const body = parseRequest(await request.text());
    const input = chatInputOf(body, request.headers.get(SESSION_HEADER) ?? undefined);
    const { signal } = request;
    if (body.stream) return await stream(chat, input, signal, headers, body.stream_options?.include_usage === true);
    const reply = await chat.send(input, {
      signal,
      onSession: (id) => Object.assign(headers, { [SESSION_HEADER]: id }),
    });
    const message = { role: "assistant", content: reply.text, refusal: null };
    const choices = [{ index: 0, message, logprobs: null, finish_reason: finishOf(reply) }];
    return Response.json(
      { ...head("chat.completion"), choices, usage: usageOf(reply), ...extrasOf(reply) },
      { headers },
    );
  } catch (error) {
    return errorResponse(error, headers);
  }
}

/** The response starts with the first text or tool, so that a failure before then still gets its status. */
function stream(
  chat: Chat,
  input: ChatInput,
  disconnected: AbortSignal,
  headers: Record<string, string>,
  withUsage: boolean,
): Promise<Response> {
  const common = { ...head("chat.completion.chunk"), ...(withUsage && { usage: null }) };
  const cancelled = new AbortController();
  let sink: ReadableStreamDefaultController<Uint8Array>;
  let keepAlive: NodeJS.Timeout | undefined;
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      sink = controller;
    },
    cancel: () => cancelled.abort(),
  });
  const write = (text: string) => cancelled.signal.aborted || sink.enqueue(Buffer.from(`${text}\n\n`));
  const event = (data: object) => write(`data: ${JSON.stringify(data)}`);

  return new Promise((resolve, reject) => {
    function chunk(delta: object, extras: object = {}, finish: string | null = null): void {
      if (!keepAlive) {
        keepAlive = setInterval(() => write(": keep-alive"), KEEP_ALIVE_MS);
        const own = { "content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no" };
        resolve(new Response(body, { headers: { ...headers, ...own } }));
        chunk({ role: "assistant", content: "" });
      }
      event({ ...common, choices: [{ index: 0, delta, finish_reason: finish }], ...extras });
    }
    chat
      .send(input, {
        signal: AbortSignal.any([disconnected, cancelled.signal]),
        onSession: (id) => Object.assign(headers, { [SESSION_HEADER]: id }),
        onText: (content) => chunk({ content }),
        onTool: (tool) => chunk({}, { polpo: { tool } }),
      })
      .then((reply) => {
        chunk({}, extrasOf(reply), finishOf(reply));
        if (withUsage) event({ ...common, choices: [], usage: usageOf(reply) });
        write("data: [DONE]");
      })
      .catch((error) => (keepAlive ? event(describeError(error).body) : reject(error)))
      .finally(() => {
        clearInterval(keepAlive);
        if (!cancelled.signal.aborted) sink.close();
      });
  });
}

function head(object: string): object {
  return { id: `chatcmpl-${randomUUID()}`, object, created: Math.floor(Date.now() / 1000), model: MODEL };
}

function extrasOf({ sessionId, tools, pending }: ChatReply): object {
  return { session_id: sessionId, polpo: { tools, pending } };
}

function finishOf({ truncated }: ChatReply): string {
  return truncated ? "length" : "stop";
}

function usageOf({ usage: { input, output } }: ChatReply): object {
  return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
}
