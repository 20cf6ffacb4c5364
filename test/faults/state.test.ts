import { basename } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/model-server.js";
import { fileTask, gate, titleOf, writesItsFile } from "../support/scripts.js";
import { faultRig, untilExists } from "./supervisor-rig.js";

const zeroed = (text: string) => "\0".repeat(text.length);
const cutShort = (text: string) => text.slice(0, text.length / 2);
const torn = (text: string) => `${text}${text.slice(0, 25)}`;

/** Each task's agent has written its file, and is held before its last reply. */
async function midway(...titles: string[]) {
  const lastReply = gate();
  const rig = await faultRig(async (request) => {
    if (request.turn > 0) await lastReply.opened;
    return writesItsFile(request);
  });
  await rig.execute(...titles.map((title) => fileTask(title)));
  const supervisor = await rig.supervise();
  await expect.poll(() => rig.server.requests).toHaveLength(2 * titles.length);
  return {
    rig,
    supervisor,
    lastReply,
    damage: (file: string, how: (text: string) => string) => rig.write(file, how(rig.read(file))),
    async expectSetAside(file: string) {
      expect(rig.stateFiles("damaged").join()).toContain(basename(file));
      expect((await rig.stored("log")).map(({ message }) => message).join()).toContain(basename(file));
    },
  };
}

test("damaged task files and a torn event log are set aside by name, and the other task goes on", async () => {
  const { rig, supervisor, lastReply, damage, expectSetAside } = await midway("a", "b", "c");
  const [a, b] = (await rig.polpo.missions.show({ id: "m" })).tasks.map(
    ({ id }) => `.polpo/state/records/tasks/live/${id}.json`,
  );
  await supervisor.stop();
  const [log] = rig.stateFiles("events");
  damage(a, zeroed);
  damage(b, cutShort);
  damage(log, torn);
  lastReply.open();
  await rig.supervise();

  await rig.reaches("c", "done");
  for (const id of ["a", "b"]) expect((await rig.reaches(id, "failed")).failure?.code).toBe("damaged_state");
  for (const file of [a, b, log]) await expectSetAside(file);
  const seqs = (await rig.polpo.events.list({ after: 0 })).map(({ seq }) => seq);
  expect(seqs).toEqual(seqs.map((_, index) => index + 1));
  await rig.polpo.tasks.retry({ id: "a" });
  await rig.reaches("a", "done");
});

test("a zeroed mission file is set aside by name, and its tasks go on", async () => {
  const { rig, supervisor, lastReply, damage, expectSetAside } = await midway("a");
  await rig.polpo.tasks.add({ ...fileTask("b"), dependsOn: ["a"], mission: "m" });
  await supervisor.stop();
  const [mission] = rig.stateFiles("records/missions/live");
  damage(mission, zeroed);
  lastReply.open();
  await rig.supervise();

  await rig.reaches("b", "done");
  await expectSetAside(mission);
  expect(await rig.polpo.status.show()).toMatchObject({ tasks: { done: 2 }, canMove: false });
});

test("a transcript goes on without a torn last line, and a zeroed one starts afresh", async () => {
  const { rig, supervisor, lastReply, damage, expectSetAside } = await midway("a", "b");
  const runs = await rig.polpo.runs.list();
  const [a, b] = ["a", "b"].map(
    (title) => `.polpo/state/transcripts/${runs.find((run) => run.title === title)?.sessionId}.jsonl`,
  );
  await supervisor.stop();
  damage(a, torn);
  damage(b, zeroed);
  lastReply.open();
  await rig.supervise();

  for (const id of ["a", "b"]) expect(await rig.reaches(id, "done")).toMatchObject({ retries: 0 });
  expect(rig.turns("a")).toEqual([0, 1, 1]);
  expect(rig.turns("b")).toEqual([0, 1, 0, 1]);
  for (const file of [a, b]) await expectSetAside(file);
});

const DISK_FAULTS = [
  ["ENOSPC", "the disk is full"],
  ["EROFS", "read-only"],
];

test.each(DISK_FAULTS)("a supervisor that meets %s says so, loses nothing and goes on later", async (code, cause) => {
  const { rig, supervisor, lastReply } = await midway("a");
  await rig.polpo.tasks.add({ ...fileTask("acknowledged"), dependsOn: ["a"] });
  rig.write("supervisor.disk", code);
  lastReply.open();

  await expect.poll(supervisor.output).toContain(cause);
  expect((await rig.polpo.tasks.show({ id: "a" })).waitingOn).toContain(cause);
  await expect(rig.polpo.tasks.add({ title: "refused" })).rejects.toMatchObject({
    code: "storage_failed",
    message: expect.stringContaining(cause),
  });
  // What could not be stored is gone with the process, and must be found again.
  if (code === "EROFS") await supervisor.kill();
  rig.remove("supervisor.disk");
  if (code === "EROFS") await rig.supervise();

  expect(await rig.reaches("acknowledged", "done")).toMatchObject({ retries: 0 });
  expect(rig.server.requests.map(titleOf)).toEqual(["a", "a", "acknowledged", "acknowledged"]);
  expect(await rig.polpo.tasks.list()).toHaveLength(2);
});

test.each(["ENOSPC", "EROFS"])("a runner that meets %s keeps its reply until it can store it", async (code) => {
  const { rig, lastReply } = await midway("a");
  // Its status stays writable, as the blocks of an existing file do on a full disk.
  rig.write("runner.disk", `${code} state/transcripts`);
  lastReply.open();
  await expect.poll(async () => (await rig.polpo.tasks.show({ id: "a" })).waitingOn).toMatch(`(${code}`);
  rig.write("runner.disk", code);
  await expect.poll(() => rig.lines("runner.refusals").join()).toContain("status.json");
  rig.remove("runner.disk");

  expect(await rig.reaches("a", "done")).toMatchObject({ retries: 0, usage: { tokens: 240 } });
  expect(rig.turns()).toEqual([0, 1]);
  expect(await rig.stored("agent:spawned")).toHaveLength(1);
});

// A full disk often has room for one more line in the journal, and none for a new file.
test.each([
  ["a runner", "state/runs"],
  ["a check", "state/checks"],
])("with no room to start %s, the task waits and spends nothing", async (_, part) => {
  const rig = await faultRig(() => "Done.", { files: { "supervisor.disk": `ENOSPC ${part}` } });
  const task = { title: "a", expectations: [{ type: "script", command: "true" }] };
  await rig.execute(task);
  const supervisor = await rig.supervise();
  await expect.poll(async () => (await rig.polpo.tasks.show({ id: "a" })).waitingOn).toMatch(/^storage: .*ENOSPC/);
  await expect.poll(supervisor.output).toContain("ENOSPC");
  rig.remove("supervisor.disk");

  expect(await rig.reaches("a", "done")).toMatchObject({ retries: 0, fixAttempts: 0 });
  expect(rig.turns()).toEqual([0]);
});

test("a heartbeat that a read-only disk holds up is not taken for a hang", async () => {
  const rig = await faultRig(
    ({ turn }) => (turn === 0 ? call("bash", { command: `touch began; ${untilExists("go")}` }) : "Done."),
    {
      settings: { staleThreshold: "1500ms" },
    },
  );
  await rig.execute({ title: "a" });
  const supervisor = await rig.supervise();
  await expect.poll(() => rig.exists("began")).toBe(true);
  for (const role of ["supervisor", "runner"]) rig.write(`${role}.disk`, "EROFS");
  await expect.poll(supervisor.output).toContain("read-only");
  // At two beats a second, this many are past twice the threshold.
  await expect
    .poll(() => rig.lines("runner.refusals").filter((path) => path.includes("status")).length)
    .toBeGreaterThan(12);
  for (const role of ["runner", "supervisor"]) rig.remove(`${role}.disk`);
  rig.write("go");

  expect(await rig.reaches("a", "done")).toMatchObject({ retries: 0 });
  expect(await rig.stored("task:timeout")).toEqual([]);
});
