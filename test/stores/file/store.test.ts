import fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { openFileStore } from "../../../src/stores/file/store.js";
import { tempDir } from "../../support/temp.js";
import { describeStore } from "../conformance.js";
import { change, logEvent, logEvents, task } from "../fixtures.js";
import { copyOf, failing, open } from "./setup.js";

afterEach(() => vi.restoreAllMocks());

describeStore("The file store", async () => {
  const dir = tempDir();
  return () => openFileStore(dir, { onDamage: ({ message }) => expect.unreachable(message) });
});

test("opening, live work, counts and recent events read no history", async () => {
  const { dir, store } = await open();
  await store.commit(change([task("a", "done"), task("b")], logEvents(3500)));
  await store.close();
  const read = vi.spyOn(fs, "readFileSync");
  const { store: again } = await open(dir);
  expect(await again.live("tasks")).toHaveLength(1);
  expect(await again.countEnded("tasks")).toEqual({ done: 1, failed: 0 });
  expect(await again.events({ after: 3400, limit: 5 })).toHaveLength(5);
  expect(read.mock.calls.filter(([path]) => /\/done\/|[012]001\.jsonl/.test(String(path)))).toEqual([]);
});

test("empties the journal when idle and when it grows, and sweeps temporary files", async () => {
  const { dir, store } = await open(tempDir({ "scratch/a.json.1-x.tmp": "half" }));
  const journalSize = () => fs.statSync(join(dir, "journal.jsonl")).size;
  expect(fs.readdirSync(join(dir, "scratch"))).toEqual([]);
  await store.commit(change([task("a")]));
  expect(journalSize()).toBeGreaterThan(0);
  await expect.poll(journalSize).toBe(0);
  const record = { id: "big", status: "current" as const, value: "x".repeat(400_000) };
  for (let n = 0; n < 20; n++) await store.commit({ ...change([]), put: [{ collection: "meta", record }] });
  expect(journalSize()).toBeLessThan(4_000_000);
});

test.each([
  ["ENOSPC", /disk is full. Free some space/],
  ["EROFS", /read-only/],
  ["EACCES", /permission is denied/],
])("a short append that ends in %s leaves nothing, and can be tried again", async (code, message) => {
  const { dir, store } = await open();
  await store.commit(change([task("a")], logEvents(1)));
  const write = fs.writeSync;
  vi.spyOn(fs, "writeSync")
    .mockImplementationOnce((fd) => write(fd, '{"format":1,"com'))
    .mockImplementationOnce(failing(code));
  const next = change([task("b")], logEvents(1));
  await expect(store.commit(next)).rejects.toMatchObject({
    code: "storage_failed",
    message: expect.stringMatching(message),
  });
  expect(await store.get("tasks", "b")).toBeUndefined();
  await store.commit(next);
  const after = await open(copyOf(dir));
  expect([await after.seqs(), after.damage]).toEqual([[1, 2], []]);
});

test("a whole append whose sync failed never replays", async () => {
  const { dir, store } = await open();
  vi.spyOn(fs, "fsyncSync").mockImplementationOnce(failing("EIO"));
  await expect(store.commit(change([task("a")]))).rejects.toMatchObject({ code: "storage_failed" });
  expect(await (await open(copyOf(dir))).store.live("tasks")).toEqual([]);
});

test("a commit that cannot be applied is read all the same, and applied once there is room", async () => {
  const { dir, store, seqs } = await open();
  await store.commit(change([task("a"), task("b")], logEvents(1)));
  const full = vi.spyOn(fs, "renameSync").mockImplementation(failing("ENOSPC"));
  await store.commit(change([task("a", "done"), task("c")], logEvents(1), ["b"]));
  for (const reader of [store, (await open(copyOf(dir))).store]) {
    expect(await reader.get("tasks", "a")).toEqual(task("a", "done"));
    expect(await reader.live("tasks")).toEqual([task("c")]);
    expect(await reader.countEnded("tasks")).toEqual({ done: 1, failed: 0 });
  }
  expect(await seqs()).toEqual([1, 2]);
  full.mockRestore();
  await expect.poll(() => fs.statSync(join(dir, "journal.jsonl")).size).toBe(0);
  expect(fs.readdirSync(join(dir, "records/tasks/live"))).toEqual(["c.json"]);
});

test("a short append to the event log is taken back", async () => {
  const { store, seqs, damage } = await open();
  vi.spyOn(fs, "appendFileSync").mockImplementationOnce((path) => {
    fs.writeFileSync(path, '{"seq":1,');
    failing("ENOSPC")();
  });
  await store.commit(change([], logEvents(1)));
  await store.commit(change([], logEvents(1)));
  expect([await seqs(), damage]).toEqual([[1, 2], []]);
});

test.each([
  { seqs: [1, 2, 1500], lastSeq: 2000 },
  { seqs: [7_000_400, 7_000_402], lastSeq: 7_000_402 },
  { seqs: [], lastSeq: 5000 },
  { seqs: [], lastSeq: 5500 },
])("restores the events $seqs and counts on from $lastSeq", async ({ seqs, lastSeq }) => {
  const first = await open();
  const events = seqs.map((seq) => ({ ...logEvent("old"), seq }));
  await first.store.restoreEvents(events, { lastSeq });
  await expect(first.store.restoreEvents(events, { lastSeq: lastSeq - 1 })).rejects.toThrow("in order");

  const second = await open(copyOf(first.dir));
  await second.store.commit(change([], [logEvent("new")]));
  expect(await second.seqs()).toEqual([...seqs, lastSeq + 1]);
  expect(second.damage).toEqual([]);
});
