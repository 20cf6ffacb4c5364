import { execFile } from "node:child_process";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import * as z from "zod";
import { cli } from "../../support/cli.js";
import { scriptedProject } from "../../support/project.js";
import { fileTask, never, writesItsFile } from "../../support/scripts.js";
import { serve } from "../../support/serve.js";

test("curl drives a mission, and the replies fit a valid OpenAPI document", async () => {
  const { url, token, api } = await serve(await scriptedProject(writesItsFile));
  const curl = async (path: string, ...args: string[]) => {
    const all = ["-s", "--noproxy", "*", "-H", `Authorization: Bearer ${token}`, `${url}/api/v1${path}`, ...args];
    return JSON.parse((await promisify(execFile)("curl", all)).stdout);
  };
  const mission = { name: "m", tasks: [fileTask("a", { requireApproval: true })] };
  expect(await curl("/missions", "-d", JSON.stringify(mission))).toMatchObject({ status: "draft" });
  await curl("/missions/m/execute", "-X", "POST");
  await expect.poll(async () => (await curl("/approvals")).items.length).toBe(1);
  await curl("/approvals/a/approve", "-X", "POST");
  await expect.poll(async () => (await curl("/missions/m")).status).toBe("completed");

  const document = await curl("/openapi.json");
  const validator = new Validator();
  expect(await validator.validate(document)).toEqual({ valid: true });
  expect(Object.keys(document.paths)).toEqual(expect.arrayContaining(["/api/v1/events", "/v1/chat/completions"]));
  const { paths } = validator.resolveRefs() as typeof document;
  const reads = "status tasks tasks/{id} tasks/{id}/transcript missions missions/{id} agents budgets events/history";
  for (const path of reads.split(" ")) {
    const { json } = await api("GET", `/${path.replace("{id}", path.startsWith("tasks") ? "a" : "m")}`);
    const { schema } = paths[`/api/v1/${path}`].get.responses[200].content["application/json"];
    expect(z.fromJSONSchema(schema).safeParse(json).error, path).toBeUndefined();
  }
});

test("odd titles are ids, lists page, and a key outlasts kill -9", async () => {
  const project = await scriptedProject(never, { settings: { maxConcurrency: 1 } });
  const first = await serve(project);
  const titles = ["a/b", "100%", "%2F", "v1.2", ".."];
  const add = ({ api }: typeof first, title: string, key = title) =>
    api("POST", "/tasks", { title, description: "d" }, { "idempotency-key": key });
  const ids = [];
  for (const title of titles) ids.push((await add(first, title)).json.id);
  await first.stop("SIGKILL");
  const second = await serve(project);
  expect(second.token).toBe(first.token);
  expect(statSync(join(project.dir, ".polpo/state/token")).mode & 0o777).toBe(0o600);
  expect(await add(second, "a/b")).toMatchObject({ status: 201, json: { id: ids[0] } });
  expect((await add(second, "other", "a/b")).status).toBe(409);
  for (const title of titles) {
    const path = title === ".." ? "-?id=.." : encodeURIComponent(title);
    expect((await second.api("GET", `/tasks/${path}`)).json.title).toBe(title);
  }
  const page = (await second.api("GET", "/tasks?limit=3")).json;
  const rest = (await second.api("GET", `/tasks?limit=2&cursor=${page.nextCursor}`)).json;
  expect([...page.items, ...rest.items].map(({ id }) => id)).toEqual(ids);
  expect(rest.nextCursor).toBeNull();
});

test("a changed config applies, and a broken one is reported and not taken", async () => {
  const project = await scriptedProject(never, { settings: { maxConcurrency: 1 } });
  const { api, stderr } = await serve(project);
  const items = async (path: string) => (await api("GET", path)).json.items;
  const save = (text: string) => writeFileSync(join(project.dir, ".polpo/polpo.json"), text);
  for (const title of ["a", "b"]) await api("POST", "/tasks", fileTask(title));
  expect(await items("/tasks?status=pending")).not.toEqual([]);
  const notifications = {
    channels: { hook: { type: "webhook", url: `${project.server.baseUrl}/hook` } },
    rules: [{ events: ["mission:saved"], channels: ["hook"] }],
  };
  const agents = [...project.config.agents, { name: "qa", model: "local:coder" }];
  save(
    JSON.stringify({ ...project.config, agents, settings: { maxConcurrency: 2, tickInterval: 200, notifications } }),
  );
  await expect.poll(() => items("/tasks?status=execution")).toHaveLength(2);
  await api("POST", "/missions", { definition: { name: "m", tasks: [fileTask("c")] } });
  await expect.poll(() => items("/notifications")).toHaveLength(1);
  save("{ broken");
  await expect.poll(stderr).toContain("The configuration was not changed");
  const { nextCursor } = (await api("GET", "/agents?limit=1")).json;
  expect(await items(`/agents?cursor=${nextCursor}`)).toMatchObject([{ name: "qa" }]);
});

test("a taken port or project is refused, and SIGINT ends the streams", async () => {
  const [project, other] = [await scriptedProject(never), await scriptedProject(never)];
  const { url, token, stop } = await serve(project);
  expect((await cli(["serve", "--port", "0", "--dir", project.dir])).stderr).toContain("Another supervisor");
  expect((await cli(["serve", "--port", new URL(url).port, "--dir", other.dir])).stderr).toContain("is in use");
  const stream = await fetch(`${url}/api/v1/events?token=${token}`);
  const [{ code, stderr }] = await Promise.all([stop("SIGINT"), stream.text()]);
  expect([stream.status, code]).toEqual([200, 0]);
  expect(stderr).not.toContain(token);
});
