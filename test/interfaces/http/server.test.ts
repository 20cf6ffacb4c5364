import { once } from "node:events";
import { createServer, get } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { createHandler } from "../../../src/server.js";
import { call } from "../../support/model-server.js";
import { scriptedProject } from "../../support/project.js";
import { never } from "../../support/scripts.js";
import { serve } from "../../support/serve.js";

test("it mounts in node:http under a prefix, behind a body parser", async () => {
  const handler = createHandler(await (await scriptedProject(never)).open(), { token: "t", basePath: "/polpo" });
  const server = createServer(async (request, response) =>
    handler.node(Object.assign(request, { body: await json(request) }), response),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/polpo/api/v1/memory`, {
    method: "POST",
    headers: { authorization: "Bearer t" },
    body: JSON.stringify({ text: "Use pnpm" }),
  });
  expect(response.headers.get("x-content-type-options")).toBe("nosniff");
  expect(await response.json()).toMatchObject({ content: "- Use pnpm\n" });
});

test("a disconnect aborts the call, and an upgrade meets the guards", async () => {
  const project = await scriptedProject(never);
  const { url, token } = await serve(project);
  const controller = new AbortController();
  const init = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: '{"goal": "x"}' };
  fetch(`${url}/api/v1/missions/plan`, { ...init, signal: controller.signal }).catch(() => {});
  await expect.poll(() => project.server.requests.length).toBe(1);
  controller.abort();
  await expect.poll(() => project.server.requests[0]?.closed).toBe(true);
  const upgrade = get(`${url}/api/v1/events`, { headers: { connection: "upgrade", upgrade: "websocket" } });
  const [response] = await once(upgrade, "response");
  expect([response.statusCode, await json(response)]).toMatchObject([401, { error: { code: "unauthorized" } }]);
});

test("an agent's commands do not inherit the token", async () => {
  const project = await scriptedProject(({ turn }) =>
    turn === 0 ? call("bash", { command: 'echo "[$POLPO_TOKEN]"' }) : "Done.",
  );
  const { api, token } = await serve(project, { env: { POLPO_TOKEN: "a-token-for-this-test" } });
  expect(token).toBe("a-token-for-this-test");
  await api("POST", "/tasks", { title: "a", description: "d" });
  await expect.poll(() => project.server.requests[1]?.last).toContain("[]");
});
