// Asks a server how it runs a model. The window that it was started with is often a fraction of the model's own.
import * as z from "zod/mini";
import type { ModelSpec } from "../../domain/config/model.js";
import { httpText } from "../../lib/http.js";
import { nearest } from "../../lib/suggest.js";
import { signalWithTimeout } from "../../lib/timeout-signal.js";
import { parseObject } from "../json.js";

const MAX_LISTED = 8;
const ASK_TIMEOUT_MS = 5_000;
const LOAD_TIMEOUT_MS = 300_000;
/** Instructions, tools and a few files fill this. */
const SMALL_WINDOW = 16_384;
/** Ollama's, on all but large graphics cards. */
const OLLAMA_DEFAULT_WINDOW = 4096;

const HOW_TO_RAISE = {
  "llama.cpp": "Start llama-server with a larger -c.",
  Ollama: "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or raise the model's num_ctx.",
  "LM Studio": "Load the model with a larger context length.",
  vLLM: "Start vLLM with a larger --max-model-len.",
};

export interface ServerFacts {
  /** Each of these is unset where the server does not say. */
  server?: keyof typeof HOW_TO_RAISE;
  contextWindow?: number;
  hasTools?: boolean;
  wantsKey?: boolean;
  /** It was down, slow or loading, so it may say more later. */
  isUnready?: boolean;
  /** The ids that it serves. */
  models: string[];
}

const tokens = z.catch(z.optional(z.int().check(z.positive())), undefined);
const listSchema = z.object({
  data: z.array(z.object({ id: z.string(), max_model_len: tokens, loaded_context_length: tokens })),
});
const propsSchema = z.object({
  default_generation_settings: z.object({ n_ctx: tokens }),
  chat_template_caps: z.optional(z.object({ supports_tools: z.optional(z.boolean()) })),
});
const showSchema = z.object({
  parameters: z.optional(z.string()),
  capabilities: z.optional(z.array(z.string())),
});
const runningSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });

type Ask = <T>(url: string, schema: z.ZodMiniType<T>, body?: object, timeoutMs?: number) => Promise<T | undefined>;

/** Never throws. Ollama knows a model's window only once that is loaded, so `loads` has it loaded first. */
export async function askServer(
  { spec, apiKey }: { spec: Pick<ModelSpec, "baseUrl" | "id">; apiKey: string | undefined },
  { signal, loads }: { signal?: AbortSignal; loads: boolean },
): Promise<ServerFacts> {
  let [wantsKey, isUnready] = [false, false];
  const ask: Ask = async (url, schema, body, timeoutMs = ASK_TIMEOUT_MS) => {
    const response = await httpText(url, {
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      signal: signalWithTimeout(timeoutMs, signal),
    }).catch(() => undefined);
    wantsKey ||= response?.status === 401;
    isUnready ||= !response || response.status === 429 || response.status >= 500;
    return response && response.status < 300 ? schema.safeParse(parseObject(response.text)).data : undefined;
  };
  const root = spec.baseUrl.replace(/\/v1$/, "");
  const [list, props, studio, running] = await Promise.all([
    ask(`${root}/v1/models`, listSchema),
    ask(`${root}/props?model=${encodeURIComponent(spec.id)}&autoload=${loads}`, propsSchema),
    ask(`${root}/api/v0/models`, listSchema),
    ask(`${root}/api/ps`, runningSchema),
  ]);
  const models = list?.data.map(({ id }) => id) ?? [];
  const entryIn = (listed: typeof list) => listed?.data.find(({ id }) => id === spec.id);
  if (props) {
    const hasTools = props.chat_template_caps?.supports_tools;
    return { server: "llama.cpp", contextWindow: props.default_generation_settings.n_ctx, hasTools, models };
  }
  if (running) return { server: "Ollama", ...(await askOllama(ask, root, spec.id, running, loads)), models };
  if (studio) return { server: "LM Studio", contextWindow: entryIn(studio)?.loaded_context_length, models };
  const contextWindow = entryIn(list)?.max_model_len;
  return { server: contextWindow ? "vLLM" : undefined, contextWindow, wantsKey, isUnready, models };
}

async function askOllama(
  ask: Ask,
  root: string,
  model: string,
  running: z.infer<typeof runningSchema>,
  loads: boolean,
): Promise<Omit<ServerFacts, "models">> {
  const windowIn = (loaded?: typeof running) =>
    loaded?.models.find(({ name }) => [model, `${model}:latest`].includes(name))?.context_length;
  const shown = await ask(`${root}/api/show`, showSchema, { model });
  let contextWindow = windowIn(running);
  if (!contextWindow && loads) {
    await ask(`${root}/api/generate`, z.unknown(), { model }, LOAD_TIMEOUT_MS);
    contextWindow = windowIn(await ask(`${root}/api/ps`, runningSchema));
  }
  const configured = Number(/^num_ctx\s+(\d+)/m.exec(shown?.parameters ?? "")?.[1]) || undefined;
  // A cloud model is never loaded here, and has its full window.
  const isLocal = shown && loads && !/[:-]cloud$/.test(model);
  return {
    contextWindow: contextWindow ?? configured ?? (isLocal ? OLLAMA_DEFAULT_WINDOW : undefined),
    hasTools: shown?.capabilities?.includes("tools"),
  };
}

/** The window that the server gives the model, and how to raise it. */
export function describeWindow(ref: string, { server, contextWindow }: ServerFacts): string | undefined {
  if (!server || !contextWindow) return undefined;
  return `${server} gives ${ref} a context window of ${contextWindow} tokens. ${HOW_TO_RAISE[server]}`;
}

/** What to use in place of a model that the server does not list. Empty if it does, or lists none. */
export function suggestModel(id: string, served: string[]): string {
  if (served.length === 0 || served.includes(id) || served.includes(`${id}:latest`)) return "";
  const names = served.map((name) => name.replace(/:latest$/, ""));
  const meant = nearest(id, names) ?? names.find((name) => name.startsWith(id));
  return meant ? `Did you mean "${meant}"?` : `The server has ${names.slice(0, MAX_LISTED).join(", ")}.`;
}

export function hasSmallWindow({ contextWindow = SMALL_WINDOW }: ServerFacts): boolean {
  return contextWindow < SMALL_WINDOW;
}
