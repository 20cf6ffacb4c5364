import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openRunStore } from "../../../src/stores/runs/run-store.js";
import { tempDir } from "../../support/temp.js";
import { describeRuns } from "../run-conformance.js";

describeRuns("The folder", async () => undefined);

const runner = { pid: 1, started: "a" };
const activity = { filesCreated: [], filesEdited: [], toolCalls: 0, totalTokens: 0, lastUpdate: "" };
const status = { beat: 1, activity, usage: { tokens: 0, usd: 0 }, turns: 0, workedMs: 0, quietMs: 0 };
const mail = (id: string) => ({ id, kind: "say" as const, text: id });

test("a run is claimed once, and nothing brings it back once it is cleared", async () => {
  const runs = openRunStore(tempDir());
  const run = runs.create("r1");
  expect([run.claim(runner), run.claim({ pid: 2, started: "b" })]).toEqual([true, false]);
  expect(await runs.read("r1")).toEqual({ runner });
  await runs.clear("r1");
  await runs.clear("r1");
  await runs.post("r1", mail("a"));
  expect(run.claim(runner)).toBe(false);
  expect([await runs.list(), await runs.read("r1")]).toEqual([[], undefined]);
});

test("damage reads as absent, while a newer format and a bad id are refused", async () => {
  const runs = openRunStore(tempDir());
  const result = join(runs.create("r1").dir, "result.json");
  fs.writeFileSync(result, '{"format":1,"da');
  expect(await runs.read("r1")).toEqual({});
  fs.writeFileSync(result, '{"format":99,"data":{}}');
  await expect(runs.read("r1")).rejects.toMatchObject({ code: "newer_format" });
  await expect(runs.clear("..")).rejects.toMatchObject({ code: "invalid_input" });
});

test("the inbox keeps each mail once, in order", async () => {
  const runs = openRunStore(tempDir());
  const run = runs.create("r1");
  for (const id of ["z", "a/b", "z", "m"]) await runs.post("r1", mail(id));
  expect(run.inbox().map(({ id }) => id)).toEqual(["z", "a/b", "m"]);
});

test("a watch set before the run exists hears each nudge", async () => {
  const runs = openRunStore(tempDir());
  const onChange = vi.fn();
  onTestFinished(runs.watch("r1", onChange));
  const run = runs.create("r1");
  for (let round = 0; round < 2; round++) {
    onChange.mockClear();
    run.writeStatus(status, { nudge: true });
    await expect.poll(() => onChange.mock.calls.length).toBeGreaterThan(0);
  }
});

test("a follower pages a transcript without reading it from the start again", async () => {
  const runs = openRunStore(tempDir());
  const transcript = runs.openTranscript("s1");
  transcript.append({ type: "user", text: "é".repeat(200_000) });
  transcript.append({ type: "started", callId: "c" });
  expect((await runs.transcript("s1", { after: 0, limit: 9 })).map(({ text }) => text.length)).toEqual([200_000]);
  for (const text of ["b", "c", "d"]) transcript.append({ type: "user", text });
  const reads = vi.spyOn(fs, "readSync");
  onTestFinished(() => reads.mockRestore());
  expect(await runs.transcript("s1", { after: 2, limit: 1 })).toMatchObject([{ index: 3, text: "c" }]);
  expect(reads).toHaveBeenCalledTimes(1);
  expect(await runs.transcript("s2", { after: 0, limit: 1 })).toEqual([]);
});

test("a transcript cut at any byte keeps its whole lines, and can be appended to", () => {
  const dir = tempDir();
  const runs = openRunStore(dir);
  const path = join(dir, "transcripts", "s1.jsonl");
  const original = runs.openTranscript("s1");
  for (const text of ["é", "b"]) original.append({ type: "user", text });
  const bytes = fs.readFileSync(path);
  for (let length = 0; length <= bytes.length; length++) {
    fs.writeFileSync(path, bytes.subarray(0, length));
    runs.openTranscript("s1").append({ type: "user", text: "next" });
    const whole = bytes.subarray(0, length).filter((byte) => byte === 0x0a).length;
    expect(runs.openTranscript("s1").entries).toEqual([
      ...original.entries.slice(0, whole),
      { type: "user", text: "next" },
    ]);
  }
});
