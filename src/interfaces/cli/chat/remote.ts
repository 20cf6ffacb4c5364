import * as z from "zod";
import { type ChatInput, type ChatOptions, type ChatReply, chatReplySchema } from "../../../domain/chat.js";
import { ERROR_CODES, messageOf, PolpoError } from "../../../domain/errors.js";
import type { Orchestrator } from "../../../operations/orchestrator.js";

const errorSchema = z.object({ message: z.string(), code: z.enum(ERROR_CODES).catch("internal") });
const chunkSchema = z.object({
  error: errorSchema.optional(),
  choices: z
    .array(z.object({ delta: z.object({ content: z.string().optional() }), finish_reason: z.string().nullable() }))
    .default([]),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }).nullish(),
  polpo: chatReplySchema.pick({ tools: true, pending: true }).extend({ tool: z.string() }).partial().default({}),
});

/** `chat.send` through a server's /v1. */
export function remoteChat({ url, token }: { url: string; token: string }): Orchestrator["chat"] {
  return {
    async send({ message, sessionId, history = [], instructions }: ChatInput, options = {}) {
      const messages = [
        ...(instructions ? [{ role: "system", content: instructions }] : []),
        ...history.map(({ role, text }) => ({ role, content: text })),
        { role: "user", content: message },
      ];
      try {
        const response = await fetch(`${url.replace(/\/+$/, "")}/v1/chat/completions`, {
          method: "POST",
          headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
          body: JSON.stringify({
            messages,
            session_id: sessionId,
            stream: true,
            stream_options: { include_usage: true },
          }),
          redirect: "error",
          signal: options.signal,
        });
        return await readReply(response, options);
      } catch (error) {
        if (error instanceof PolpoError) throw error;
        if (options.signal?.aborted) throw new PolpoError("aborted", "The reply was interrupted.");
        const why = messageOf((error as Error).cause ?? error);
        throw new PolpoError("unreachable", `No reply from ${url}: ${why}. Check that \`polpo serve\` runs there.`);
      }
    },
  };
}

async function readReply(response: Response, { onSession, onText, onTool }: ChatOptions): Promise<ChatReply> {
  const sessionId = response.headers.get("x-session-id") ?? "";
  if (sessionId) onSession?.(sessionId);
  if (!response.ok || !response.body) {
    const error = chunkSchema.safeParse(await response.json().catch(() => ({}))).data?.error;
    throw error ? new PolpoError(error.code, error.message) : new Error(`HTTP ${response.status}`);
  }
  const reply: ChatReply = { sessionId, text: "", tools: [], usage: { input: 0, output: 0 }, truncated: false };
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((one) => one.startsWith("data: "))) {
      if (line === "data: [DONE]") return reply;
      const { error, choices, usage, polpo } = chunkSchema.parse(JSON.parse(line.slice("data: ".length)));
      if (error) throw new PolpoError(error.code, error.message);
      const { tool, ...outcome } = polpo;
      const content = choices[0]?.delta.content;
      if (tool) onTool?.(tool);
      if (content) onText?.(content);
      Object.assign(reply, outcome);
      reply.text += content ?? "";
      reply.truncated ||= choices[0]?.finish_reason === "length";
      if (usage) reply.usage = { input: usage.prompt_tokens, output: usage.completion_tokens };
    }
  }
  throw new Error("the stream broke off");
}
