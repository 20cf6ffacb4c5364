import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { setAsideFiles } from "../../../src/operations/upkeep/set-aside.js";
import { edit, failing } from "../file/setup.js";
import { localRuns, status } from "../run-conformance.js";
import { emptyDatabase } from "./conformance.js";

/** A conversation with two stored messages, and a third from a run that is not yet cleared. */
async function midway() {
  const { archive } = await emptyDatabase().open();
  const local = localRuns(archive);
  await local.work("a-r1", "one", "two");
  await local.runs.clear("a-r1");
  await local.work("a-r2", "three");
  const kept = () => setAsideFiles(local.stateDir).map(({ path }) => fs.readFileSync(path, "utf8"));
  return { ...local, archive, kept, spooled: join(local.dir, "transcripts/a-s1.jsonl") };
}

test.each(["putLines", "putRuns", "clear"] as const)(
  "a clear that ends before %s is finished by the next supervisor",
  async (step) => {
    const { runs, files, archive, stateDir, spooled } = await midway();
    (step === "clear" ? vi.spyOn(files, step) : vi.spyOn(archive, step)).mockImplementationOnce(failing("EIO"));
    await expect(runs.clear("a-r2")).rejects.toThrow("injected");

    const next = localRuns(archive, stateDir);
    expect([await next.runs.list(), await next.read("a-s1")]).toEqual([["a-r2"], ["1 one", "2 two", "3 three"]]);
    await next.runs.clear("a-r2");
    expect([await next.runs.list(), fs.existsSync(spooled), (await archive.lines("a-s1")).length]).toEqual([
      [],
      false,
      3,
    ]);
    const rows = await archive.runs({ after: "a-r1", limit: 9, isCleared: true });
    expect(rows.map((row) => [row.id, JSON.parse(row.status ?? "")])).toEqual([["a-r2", status]]);
    expect(next.damage).toEqual([]);
  },
);

test.each<[string, (text: string) => string, number]>([
  ["emptied", () => "", 2],
  ["zeroed", (text) => "\0".repeat(text.length), 2],
  ["damaged early", (text) => text.replace('"two"', "two"), 2],
  ["torn at its end", (text) => `${text}{"format":1,`, 3],
])("a spool transcript that is %s takes nothing from the stored one", async (_, damageIt, count) => {
  const { runs, work, spooled, kept, damage } = await midway();
  const text = edit(spooled, damageIt);
  await runs.clear("a-r2");
  expect([await work("a-r3"), kept(), damage.length]).toEqual([count, [text], 1]);
});

test("when a runner starts a conversation afresh, what was stored of it is kept aside", async () => {
  const { runs, files, read, spooled, kept, archive } = await midway();
  const stored = await archive.lines("a-s1");
  edit(spooled, (text) => `x${text}`);
  files.openTranscript("a-s1").append({ type: "user", text: "afresh" });
  await runs.clear("a-r2");
  expect(await read("a-s1")).toEqual(["1 afresh"]);
  expect(kept()).toEqual([`${stored.join("\n")}\n`, expect.stringContaining("three")]);
});

test("launching a run again leaves alone what its runner has written", async () => {
  const { work } = await midway();
  expect(await work("a-r2")).toBe(3);
});

test("a transcript that a kill left half fetched goes with the next one that is stored", async () => {
  const { runs, spooled } = await midway();
  fs.writeFileSync(`${spooled}.715-abc.tmp`, "half");
  await runs.clear("a-r2");
  expect(fs.readdirSync(join(spooled, ".."))).toEqual([]);
});
