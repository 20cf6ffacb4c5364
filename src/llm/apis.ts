import type { Api, AssistantMessageEventStream, Context, Model, StreamOptions } from "@mariozechner/pi-ai";

export type StreamModel = (model: Model<Api>, context: Context, options: StreamOptions) => AssistantMessageEventStream;

export interface WireApi {
  /** Imports this one provider module of pi's, and its SDK. */
  load(): Promise<StreamModel>;
  /**
   * Captures the finish reason from the raw stream, since pi reports a stream that merely ends as a normal
   * stop. A reply's own text cannot match, because its quotes are escaped. Absent where `fetch` is not used.
   */
  finish?: RegExp;
  /** Its SDK finds credentials or endpoints by itself, so a custom provider may not use it. */
  builtInOnly?: true;
  /** Its SDK works with the stand-ins of `installLightGlobals`. */
  light?: true;
}

const CHAT_FINISH = /"finish_reason"\s*:\s*"([^"]+)"/;
const RESPONSES_FINISH = /"type"\s*:\s*"response\.(completed|done|incomplete)"/;
const GEMINI_FINISH = /"finishReason"\s*:\s*"([^"]+)"/;

/** pi types each stream function for its own api; the table below pairs them by name. */
function widen<A extends Api>(
  stream: (model: Model<A>, context: Context, options: StreamOptions) => AssistantMessageEventStream,
): StreamModel {
  return (model, context, options) => stream(model as Model<A>, context, options);
}

const WIRE_APIS: Record<string, WireApi> = {
  "openai-completions": {
    load: async () => widen((await import("@mariozechner/pi-ai/openai-completions")).streamSimpleOpenAICompletions),
    light: true,
    finish: CHAT_FINISH,
  },
  "openai-responses": {
    load: async () => widen((await import("@mariozechner/pi-ai/openai-responses")).streamSimpleOpenAIResponses),
    light: true,
    finish: RESPONSES_FINISH,
  },
  "anthropic-messages": {
    load: async () => widen((await import("@mariozechner/pi-ai/anthropic")).streamSimpleAnthropic),
    light: true,
    finish: /"stop_reason"\s*:\s*"([^"]+)"/,
  },
  "google-generative-ai": {
    load: async () => widen((await import("@mariozechner/pi-ai/google")).streamSimpleGoogle),
    finish: GEMINI_FINISH,
  },
  "mistral-conversations": {
    load: async () => widen((await import("@mariozechner/pi-ai/mistral")).streamSimpleMistral),
    finish: CHAT_FINISH,
  },
  "azure-openai-responses": {
    async load() {
      const { streamAzureOpenAIResponses } = await import("@mariozechner/pi-ai/azure-openai-responses");
      return widen<"azure-openai-responses">((model, context, options) =>
        streamAzureOpenAIResponses(model, context, { ...options, azureBaseUrl: model.baseUrl }),
      );
    },
    finish: RESPONSES_FINISH,
    builtInOnly: true,
  },
  "openai-codex-responses": {
    load: async () =>
      widen((await import("@mariozechner/pi-ai/openai-codex-responses")).streamSimpleOpenAICodexResponses),
    finish: RESPONSES_FINISH,
    builtInOnly: true,
  },
  "google-vertex": {
    load: async () => widen((await import("@mariozechner/pi-ai/google-vertex")).streamSimpleGoogleVertex),
    finish: GEMINI_FINISH,
    builtInOnly: true,
  },
  "bedrock-converse-stream": {
    async load() {
      const { bedrockProviderModule } = await import("@mariozechner/pi-ai/bedrock-provider");
      return widen<"bedrock-converse-stream">((model, context, options) =>
        bedrockProviderModule.streamBedrock(model, context, { ...options, bearerToken: options.apiKey }),
      );
    },
    builtInOnly: true,
  },
};

export function wireApi(name: string): WireApi | undefined {
  return Object.hasOwn(WIRE_APIS, name) ? WIRE_APIS[name] : undefined;
}

/** The apis that any provider may name in its `api` setting. */
export const OPEN_APIS: string[] = Object.keys(WIRE_APIS).filter((name) => !WIRE_APIS[name]?.builtInOnly);
