import { once } from "node:events";
import { type AddressInfo, createConnection, createServer } from "node:net";
import { hostname } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/stores/postgres/link.js";
import { cli, startCli } from "../support/cli.js";
import { freshDatabase, startPostgres } from "../support/postgres.js";
import { apiKey, scriptedProject } from "../support/project.js";
import { dataOf, fileTask, gate, never, writesItsFile } from "../support/scripts.js";
import { serve } from "../support/serve.js";

const mission = { name: "m", tasks: [fileTask("a"), fileTask("b", { dependsOn: ["a"] })] };
const settingsOf = ({ url, schema }: { url: string; schema?: string }, more = {}) => ({
  storage: "postgres",
  databaseUrl: url,
  databaseSchema: schema,
  ...more,
});
const seqsOf = (events: { seq?: number }[]) => events.flatMap(({ seq }) => seq ?? []);

test("a second server serves through the leader, and takes over its runner after SIGKILL", async () => {
  const { project, lastReply, isMidway } = await heldProject(settingsOf(freshDatabase()));
  const leader = await serve(project);
  const standby = await serve(project);
  expect((await standby.api("POST", "/missions/execute", { definition: mission })).status).toBe(202);
  expect((await standby.api("GET", "/status")).json.supervisor.pid).toBe(leader.pid);
  await expect.poll(isMidway).toBe(true);

  await leader.stop("SIGKILL");
  lastReply.open();
  const status = async () => (await standby.api("GET", "/status")).json;
  await expect.poll(status, { interval: 200 }).toMatchObject({ supervisor: { pid: standby.pid }, tasks: { done: 2 } });
  expect(project.server.requests).toHaveLength(4);
  expect((await standby.stop()).stderr).toMatch(/Standing by[\s\S]*is the supervisor now/);
});

test("a frozen leader loses the lock, and when it thaws passes its work to the new one", async () => {
  const settings = settingsOf(freshDatabase(), { leaseTimeout: "2s" });
  const [here, there] = [await scriptedProject(never, { settings }), await scriptedProject(never, { settings })];
  const frozen = await serve(there);
  const polpo = await here.open();
  await expect(polpo.start()).rejects.toThrow(`pid ${frozen.pid} on ${hostname().slice(0, 30)}`);
  await polpo.start({ standby: true });
  await polpo.missions.create({ definition: { name: "early", tasks: [fileTask("a")] } });

  frozen.child.kill("SIGSTOP");
  // One write waits at the frozen process, and one is addressed to it through the table.
  const late = frozen.api("POST", "/missions", { definition: { name: "late", tasks: [fileTask("a")] } });
  await polpo.missions.create({ definition: { name: "passed", tasks: [fileTask("b")] } });
  await expect.poll(() => dataOf(polpo.events, "orchestrator:started")).toContainEqual({ pid: process.pid });
  frozen.child.kill("SIGCONT");

  expect((await late).status).toBe(201);
  expect((await polpo.missions.list()).map(({ name }) => name)).toEqual(["early", "passed", "late"]);
  expect((await frozen.api("GET", "/status")).json.supervisor.pid).toBe(process.pid);
  expect(frozen.stderr()).toContain("has lost its lock");
  // All but the first leader's start, which came before this process stood by.
  expect(seqsOf(polpo.events)).toEqual(seqsOf(await polpo.events.list({ after: 1 })));
});

test("commands from another folder reach the leader over one connection, without secrets, and then let it go", async () => {
  const database = freshDatabase();
  const settings = settingsOf(database);
  const [here, there] = [await scriptedProject(never, { settings }), await scriptedProject(never, { settings })];
  const [leader, caller, link] = [await there.open(), await here.open(), await linkTo(database)];
  await leader.start();
  await link.query(`
    CREATE TABLE seen (caller int, request text);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN INSERT INTO seen VALUES (NEW.caller, NEW.request); RETURN NEW; END';
    CREATE TRIGGER note AFTER INSERT ON commands FOR EACH ROW EXECUTE FUNCTION note()`);

  const { lastEvent } = await caller.status.show();
  const poll = caller.events.list({ after: lastEvent, waitMs: 30_000 });
  await caller.missions.create({ definition: { name: "m", tasks: [fileTask("a", { description: `Use ${apiKey}` })] } });
  expect(await poll).not.toEqual([]);
  await expect(caller.tasks.show({ id: "nothing" })).rejects.toMatchObject({ code: "not_found" });

  const seen = await link.query<{ caller: number; request: string }>("SELECT * FROM seen");
  expect(seen).toHaveLength(4);
  expect(JSON.stringify(seen)).not.toContain(apiKey);
  expect(new Set(seen.map((row) => row.caller)).size).toBe(1);
  await expect.poll(() => link.query("SELECT 1 FROM pg_stat_activity WHERE pid = $1", [seen[0]?.caller])).toEqual([]);
});

test("a write whose commit outlives its connection is made once, and listeners hear of it", async () => {
  const database = freshDatabase();
  const proxy = await cuttingProxy(database.url);
  const project = await scriptedProject(never, { settings: settingsOf({ ...database, url: proxy.url }) });
  const polpo = await project.open();
  await polpo.start();

  proxy.cutAtNextCommit();
  await polpo.tasks.add({ title: "once" });
  await expect.poll(() => dataOf(polpo.events, "orchestrator:started")).toHaveLength(2);
  expect(await polpo.tasks.list()).toHaveLength(1);
  const stored = seqsOf(await polpo.events.list());
  expect(seqsOf(polpo.events).slice(0, stored.length)).toEqual(stored);
});

test("a leader and its followers ride out a database that is killed mid-mission, and no turn is repeated", async () => {
  const postgres = await startPostgres();
  const { project, lastReply, isMidway } = await heldProject(settingsOf(postgres));
  const leader = startCli(["run", "m.json", "--dir", project.dir]);
  await expect.poll(isMidway).toBe(true);
  const follower = startCli(["run", "m.json", "--dir", project.dir]);
  const report = (await project.open()).missions.run(mission);
  await expect.poll(() => follower.stdout() + follower.stderr()).toContain("Following along");

  await postgres.kill();
  await expect.poll(() => leader.stdout() + leader.stderr()).toContain("has lost its lock");
  lastReply.open();
  const newcomer = await cli(["status", "--dir", project.dir]);
  expect(newcomer).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot be reached") });
  await postgres.start();

  expect((await report).tasks).toMatchObject(Array(2).fill({ status: "done", retries: 0 }));
  const ends = [await leader.exited, await follower.exited];
  expect(ends).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(JSON.stringify([ends, newcomer])).not.toContain(new URL(postgres.url).password);
  expect(project.server.requests).toHaveLength(4);
});

/** A project whose first agent waits for its last reply until `lastReply` opens. */
async function heldProject(settings: Record<string, unknown>) {
  const lastReply = gate();
  const script: Parameters<typeof scriptedProject>[0] = async (request) => {
    if (request.turn > 0) await lastReply.opened;
    return writesItsFile(request);
  };
  const project = await scriptedProject(script, { settings, files: { "m.json": JSON.stringify(mission) } });
  return { project, lastReply, isMidway: () => project.server.requests.length === 2 };
}

async function linkTo(database: { url: string; schema: string }) {
  const link = await connect({ kind: "postgres", ...database, leaseMs: 30_000 });
  onTestFinished(link.close);
  return link;
}

/** Passes connections on to the test's server, and once told to, cuts one in place of the reply to its COMMIT. */
async function cuttingProxy(target: string) {
  const url = new URL(target);
  const port = Number(url.port);
  let isArmed = false;
  const proxy = createServer((near) => {
    const far = createConnection(port, "127.0.0.1");
    for (const socket of [near, far]) socket.on("error", () => {}).on("close", () => near.destroy() && far.destroy());
    near.pipe(far);
    far.on("data", (chunk) => {
      if (!isArmed || !chunk.includes("COMMIT")) return void near.write(chunk);
      isArmed = false;
      near.destroy();
    });
  });
  onTestFinished(() => void proxy.close());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  url.port = String((proxy.address() as AddressInfo).port);
  return {
    url: url.href,
    cutAtNextCommit() {
      isArmed = true;
    },
  };
}
