import { expect, test, vi } from "vitest";
import { listen } from "../../support/http-servers.js";
import { asking, gatewayTo, type Json, stream, textOf } from "../support.js";

const list = (...data: Json[]) => ({ "/v1/models": () => ({ data }) });

function ollama(window: number): Record<string, () => Json> {
  const models: Json[] = [];
  return {
    ...list({ id: "coder:latest" }),
    "/api/ps": () => ({ models }),
    "/api/show": () => ({ capabilities: ["completion", "tools"], model_info: { "llama.context_length": 131_072 } }),
    "/api/generate": () => void models.push({ name: "coder:latest", context_length: window }),
  };
}
const llamaCpp = (n_ctx: number, supports_tools = true) => ({
  "/props": () => ({ default_generation_settings: { n_ctx }, chat_template_caps: { supports_tools } }),
});

async function serve(
  routes: Record<string, () => Json>,
  model: object = {},
  extra: object = {},
  keyed?: { server: string },
) {
  const chats: Json[] = [];
  const { url } = await listen(async (request, response) => {
    const [path = "", text] = [request.url?.split("?")[0], Buffer.concat(await request.toArray()).toString()];
    if (routes[path]) return response.end(JSON.stringify(routes[path]() ?? {}));
    if (path !== "/v1/chat/completions" || "isMissing" in extra) return response.writeHead(404).end("not found");
    chats.push(JSON.parse(text));
    if (keyed) response.setHeader("server", keyed.server);
    const choices = [{ delta: { content: "Hi" }, finish_reason: "stop" }];
    return stream(response, { ...extra, choices, usage: { prompt_tokens: 30, completion_tokens: 1 } }).end();
  });
  const onWarning = vi.fn();
  const provider = {
    baseUrl: `${url}/v1`,
    models: [{ id: "coder", ...model }],
    apiKey: keyed && "made-up-key",
  };
  return { chats, onWarning, ...(await gatewayTo(provider, { onWarning })) };
}

test.for<[string, Record<string, () => Json>]>([
  ["llama.cpp", llamaCpp(8192)],
  ["Ollama", ollama(8192)],
  [
    "LM Studio",
    { "/api/v0/models": () => ({ data: [{ id: "coder", max_context_length: 1e6, loaded_context_length: 8192 }] }) },
  ],
  ["vLLM", list({ id: "other", max_model_len: 1e6 }, { id: "coder", max_model_len: 8192 })],
])("%s is asked for its window, and a small one is named", async ([server, routes]) => {
  const { ask, gateway, chats, onWarning } = await serve(routes);
  expect(textOf(await ask())).toBe("Hi");
  expect(gateway.limits().contextWindow).toBe(8192);
  expect(chats[0].max_tokens).toBe(2048);
  expect(onWarning.mock.calls).toEqual([
    [expect.stringContaining(`${server} gives local:coder a context window of 8192`)],
  ]);
});

test.for<[string, string, number]>([
  ["nginx", "Hello", 128_000],
  ["nginx", "word ".repeat(5000), 32_768],
  ["llama.cpp", "Hello", 32_768],
])("a server with a key, signed %s, is asked only if it shows itself or the request is long", async (row) => {
  const [server, text, window] = row;
  const { ask, gateway } = await serve(llamaCpp(32_768), {}, {}, { server });
  await ask(text);
  expect(gateway.limits().contextWindow).toBe(window);
});

test.for([
  [404, 1],
  [503, 2],
])("a server that tells nothing, with HTTP %i, is asked %i times in all", async ([status = 0, times]) => {
  const { url, requests } = await listen((request, response) =>
    request.method === "GET"
      ? response.writeHead(status).end()
      : stream(response, { choices: [{ delta: { content: "Hi" }, finish_reason: "stop" }] }).end(),
  );
  const { ask } = await gatewayTo({ baseUrl: `${url}/v1`, apiKey: undefined, models: [] });
  await ask();
  await ask();
  expect(requests.filter((request) => request.url === "/api/ps").length).toBe(times);
});

test("a window above the guess is used too", async () => {
  const { ask, gateway, onWarning } = await serve(llamaCpp(262_144));
  await ask();
  expect(gateway.limits().contextWindow).toBe(262_144);
  expect(onWarning).not.toHaveBeenCalled();
});

test.for(["word ".repeat(5000), "1234567890".repeat(500)])("what Ollama would cut is not sent", async (text) => {
  const { ask, chats } = await serve(ollama(4096));
  await expect(ask(text)).rejects.toMatchObject({
    kind: "overflow",
    message: expect.stringMatching(/4096 tokens.*OLLAMA_CONTEXT_LENGTH/),
  });
  expect(chats).toEqual([]);
});

test("a configured window that Ollama does not give is corrected, and the reply to a cut prompt is dropped", async () => {
  const { ask, gateway } = await serve(ollama(4096), { contextWindow: 128_000 }, { system_fingerprint: "fp_ollama" });
  await expect(ask("word ".repeat(5000))).rejects.toMatchObject({ kind: "overflow" });
  expect(gateway.limits().contextWindow).toBe(4096);
});

test("a chat template that drops the tools is named", async () => {
  const { ask } = await serve(llamaCpp(32_768, false));
  const tools = [{ name: "read", description: "Reads a file. ".repeat(50), parameters: { type: "object" } }];
  await expect(ask({ ...asking("Hello"), tools })).rejects.toThrow("leaves the tools out");
  expect(textOf(await ask())).toBe("Hi");
});

test("a model that the server lacks gets one that it has as a suggestion", async () => {
  const { ask } = await serve(list({ id: "chat:8b" }, { id: "coder:30b" }), {}, { isMissing: true });
  await expect(ask()).rejects.toThrow('Did you mean "coder:30b"?');
});
