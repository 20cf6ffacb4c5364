import type { AssistantMessage, Context, Message, UserMessage } from "@earendil-works/pi-ai";
import type { ModelSpec, ResolvedModel } from "../../domain/config/model.js";
import { ModelError } from "../errors.js";
import { countableJson } from "../json.js";
import { KEY_VARIABLES } from "../keys.js";
import { onceEach } from "../memo.js";
import { asForeign } from "../replies/reasoning.js";
import type { Exchange } from "../requests/request.js";
import type { Adjustment, Failure } from "./failure.js";
import { askServer, describeWindow, hasSmallWindow, type ServerFacts, suggestModel } from "./local-server.js";

/** No tokenizer packs more characters than this into the average token of a tool's schema. */
const MAX_CHARACTERS_PER_TOKEN = 8;
/** No local server's default window is smaller. */
const SMALLEST_WINDOW = 4096;
/** How llama.cpp, vLLM and LM Studio sign their replies. */
const LOCAL_SERVER = /llama\.cpp|uvicorn|express/i;

/** What is known of how one model's server behaves. It starts from the configuration, and learns from the server. */
export class Endpoint {
  /** As it is called from now on. */
  model: ResolvedModel;
  omitsSummary = false;
  /** Doubles each time that the model is silent for longer. */
  streamIdleMs: number;
  #facts: ServerFacts | undefined;
  #hasReplied = false;
  /** Some chat templates refuse two user messages in a row, or one after a tool's result. */
  #alternates = false;
  #minuteLimit: number | undefined;
  /** Replies whose reasoning the provider no longer takes. */
  readonly #stale = new WeakSet<Message>();
  readonly #warn: (message: string) => void;

  constructor(model: ResolvedModel, streamIdleMs: number, warn: (message: string) => void) {
    this.model = model;
    this.streamIdleMs = streamIdleMs;
    this.#warn = warn;
  }

  /** Whether a server with no reasoning parser may send reasoning as text, after a tag that its template opened. */
  get mayOpenThought(): boolean {
    const { api, provider, reasoning } = this.model.spec;
    const mayReason = reasoning ? reasoning !== "off" : this.#facts?.server === "vLLM";
    return mayReason && api === "openai-completions" && !KEY_VARIABLES.has(provider);
  }

  /** The context to send. Throws an overflow where the server would cut it without a word. */
  async prepare(context: Context, signal: AbortSignal, isShownLive: boolean): Promise<Context> {
    if (this.model.spec.asksServer && !this.#facts) {
      // A server that takes a key is mostly a hosted service, which has nothing to tell. A short request fits any window.
      // A reply that is shown as it comes needs `mayOpenThought` first.
      const mayWait = this.model.apiKey !== undefined && !isShownLive && tokensOf(context) <= SMALLEST_WINDOW;
      if (!mayWait) await this.#ask(signal);
    }
    this.#refuseTruncation(context);
    const messages = context.messages.map((one) => (this.#stale.has(one) ? asForeign(one) : one));
    return { ...context, messages: this.#alternates ? withUsersJoined(messages) : messages };
  }

  /** Throws if the model cannot have seen all of the request that this is the reply to. */
  async verify({ wire }: Exchange, reply: AssistantMessage, context: Context, signal: AbortSignal): Promise<void> {
    // A server that was down or loading says more now. Ollama is asked even if the window is configured.
    const signature = `${wire.headers?.get("server")} ${wire.headers?.get("x-powered-by")}`;
    const isLocal = this.#facts?.server !== undefined || this.#facts?.isUnready || LOCAL_SERVER.test(signature);
    const mayKnowMore = (this.model.spec.asksServer && isLocal) || wire.body.includes('"fp_ollama"');
    if (mayKnowMore && !this.#facts?.contextWindow && !this.#hasReplied) {
      await this.#ask(signal);
      this.#refuseTruncation(context);
    }
    this.#hasReplied = true;
    const { ref, contextWindow } = this.model.spec;
    const { input, cacheRead, output } = reply.usage;
    const prompt = input + cacheRead;
    const isCutShort = reply.stopReason === "length" && prompt + output >= contextWindow * 0.99;
    const wasCut = this.#facts?.server === "Ollama" && prompt >= contextWindow * 0.99;
    if (isCutShort || wasCut) throw this.#overflow("the window is full");
    const toolsLength = JSON.stringify(context.tools ?? []).length;
    if (this.#facts?.hasTools === false && prompt > 0 && prompt < toolsLength / MAX_CHARACTERS_PER_TOKEN) {
      const fix = "Use a model that can call tools, or give llama-server a --chat-template-file that offers them.";
      throw new ModelError("fatal", `The chat template of ${ref} leaves the tools out. ${fix}`, { badRequest: true });
    }
  }

  /** Whether the same request, sent again, will now be different. */
  adjust(change: Adjustment, context: Context, reason: string): boolean {
    const { ref, reasoning, extra } = this.model.spec;
    if (change === "withoutEarlierReasoning") {
      const fresh = context.messages.filter((message) => message.role === "assistant" && !this.#stale.has(message));
      for (const message of fresh) this.#stale.add(message);
      return fresh.length > 0;
    }
    if (change === "withoutSummary") {
      if (this.omitsSummary) return false;
      this.omitsSummary = true;
    } else if (change === "alternatingRoles") {
      if (this.#alternates) return false;
      this.#alternates = true;
      const compat = { ...(extra?.compat as object), requiresAssistantAfterToolResult: true };
      this.#set({ extra: { ...extra, compat } });
    } else if (change === "withoutReasoning") {
      if (!reasoning) return false;
      this.#warn(`${ref} refused the reasoning level "${reasoning}", and is called without one (${reason}).`);
      this.#set({ reasoning: undefined });
    } else this.#set(change);
    return true;
  }

  /** Takes over the limit that a refusal names. Throws an overflow, unless a shorter reply may be enough. */
  shrink(failure: Failure & { action: "shrink" }): void {
    const before = this.model.spec.maxTokens;
    if (failure.isMinuteLimit) this.#minuteLimit = failure.contextWindow;
    if (failure.contextWindow) this.#fit(Math.min(failure.contextWindow, this.model.spec.contextWindow));
    if (!failure.blamesAllowance || this.model.spec.maxTokens === before) throw this.#overflow(failure.reason);
  }

  /** For the error of a model that the provider does not know. */
  suggestion(): string {
    const { id, unlisted } = this.model.spec;
    if (unlisted?.suggestion) return `Did you mean "${unlisted.suggestion}"? `;
    return suggestModel(id, this.#facts?.models ?? []).replace(/.$/, "$& ");
  }

  async #ask(signal: AbortSignal): Promise<void> {
    const facts = await askServer(this.model, { signal, loads: true });
    const { ref, asksServer, contextWindow } = this.model.spec;
    this.#facts = facts;
    if (facts.contextWindow) this.#fit(asksServer ? facts.contextWindow : Math.min(facts.contextWindow, contextWindow));
    if (hasSmallWindow(facts)) this.#warn(`A small window makes an agent forget. ${describeWindow(ref, facts)}`);
  }

  /** Ollama drops the oldest messages, the task first. */
  #refuseTruncation(context: Context): void {
    if (this.#facts?.server !== "Ollama") return;
    const tokens = tokensOf(context);
    if (tokens > this.model.spec.contextWindow) throw this.#overflow(`about ${tokens} tokens`);
  }

  #overflow(reason: string): ModelError {
    const { ref, keySource } = this.model.spec;
    const limit = this.#minuteLimit
      ? `The account behind ${keySource} is limited to ${this.#minuteLimit} tokens per minute. Raise that limit with the provider.`
      : ((this.#facts && describeWindow(ref, this.#facts)) ?? "Choose a model with a larger window.");
    return new ModelError("overflow", `The conversation is too long for ${ref} (${reason}). ${limit}`);
  }

  /** A quarter of the window is the most that a reply may take, since compaction leaves no more. */
  #fit(contextWindow: number): void {
    this.#set({ contextWindow, maxTokens: Math.min(this.model.spec.maxTokens, Math.ceil(contextWindow / 4)) });
  }

  #set(change: Partial<ModelSpec>): void {
    this.model = { ...this.model, spec: { ...this.model.spec, ...change } };
  }
}

function withUsersJoined(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role !== "user" || message.role !== "user") joined.push(message);
    else joined.splice(-1, 1, { ...last, content: joinedContent(last.content, message.content) });
  }
  return joined;
}

function joinedContent(...contents: UserMessage["content"][]): UserMessage["content"] {
  if (contents.every((content) => typeof content === "string")) return contents.join("\n\n");
  return contents.flatMap((content) =>
    typeof content === "string" ? { type: "text" as const, text: content } : content,
  );
}

function tokensOf({ systemPrompt, tools, messages }: Context): number {
  return messages.reduce((sum, message) => sum + tokensIn(message), countTokens([systemPrompt, tools]));
}

const tokensIn = onceEach((message: Message): number => countTokens(message.content));

/** On the high side for prose and code, and still right for digits and other scripts, which take a token each. */
function countTokens(value: unknown): number {
  return countableJson(value).match(/[A-Za-z]{1,7}|\\.|[!-/:-@[-`{-~]{1,3}|\S/g)?.length ?? 0;
}
