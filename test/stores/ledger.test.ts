import fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { openFileLedger } from "../../src/stores/ledger.js";
import { tempDir } from "../support/temp.js";
import { failing } from "./file/setup.js";
import { program } from "./programs/launch.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

const entry = (tokens: number) => ({ at: 1, model: "m", purpose: "agent", tokens, usd: null });

function start() {
  const dir = tempDir();
  const onDamage = vi.fn();
  const ledger = openFileLedger(dir, { onDamage });
  let cursor: string | undefined;
  const readOn = async () => {
    const result = await ledger.read(cursor);
    cursor = result.cursor;
    return result.entries.map(({ tokens }) => tokens);
  };
  return { dir, ledger, readOn, onDamage };
}

test("finds what a slow writer adds to an earlier day, and rereads nothing", async () => {
  const { ledger, readOn } = start();
  expect(await readOn()).toEqual([]);
  for (const [index, day] of ["01", "02", "01", "09", "01"].entries()) {
    vi.setSystemTime(`2026-03-${day}T23:59:59Z`);
    await ledger.book(entry(index));
    expect(await readOn()).toEqual([index]);
  }
  const read = vi.spyOn(fs, "readSync");
  expect([await readOn(), read.mock.calls]).toEqual([[], []]);
});

test("waits for a half-written line, and passes over a torn one", async () => {
  vi.setSystemTime("2026-03-01T12:00:00Z");
  const { dir, ledger, readOn, onDamage } = start();
  const append = (text: string) => fs.appendFileSync(join(dir, "ledger/2026-03-01.jsonl"), text);
  const line = `\n${JSON.stringify(entry(2))}`;
  await ledger.book(entry(1));
  append(line.slice(0, 20));
  expect(await readOn()).toEqual([1]);
  append(line.slice(20) + line.slice(0, 20));
  expect(await readOn()).toEqual([2]);
  await ledger.book(entry(3));
  expect(await readOn()).toEqual([3]);
  expect(onDamage.mock.calls).toEqual([[{ message: expect.stringContaining("2026-03-01.jsonl") }]]);
});

test("books once after a short write, and names a full disk", async () => {
  const { ledger, readOn } = start();
  const write = fs.writeSync;
  const spy = vi.spyOn(fs, "writeSync").mockImplementationOnce((fd) => write(fd, '\n{"at"'));
  await ledger.book(entry(1));
  spy.mockImplementationOnce(failing("ENOSPC"));
  await expect(ledger.book(entry(2))).rejects.toMatchObject({ code: "storage_failed" });
  expect(await readOn()).toEqual([1]);
});

test("refuses entries of a newer format", async () => {
  const ledger = openFileLedger(tempDir({ "ledger/2026-03-01.jsonl": '\n{"format":2}' }));
  await expect(ledger.read()).rejects.toMatchObject({ code: "newer_format" });
});

test("refuses a bad entry or cursor", async () => {
  const { ledger } = start();
  await expect(ledger.book(entry(Number.NaN))).rejects.toThrow("tokens is not valid");
  await expect(ledger.read("nonsense")).rejects.toMatchObject({ code: "invalid_input" });
});

test("loses and doubles nothing while processes book and hold at once", async () => {
  const { dir, ledger, readOn } = start();
  const run = program("booker");
  const writers = [0, 1, 2, 3].map((first) => run([dir, String(first)]).ended);
  const seen: number[] = [];
  await expect.poll(async () => seen.push(...(await readOn()))).toBeGreaterThanOrEqual(200);
  expect(await Promise.all(writers)).toEqual([0, 0, 0, 0]);
  expect([...seen, ...(await readOn())].sort((a, b) => a - b)).toEqual([...Array(200).keys()]);
  expect(await ledger.providerWait("p", 0)).toEqual({ provider: "p", until: 199, reason: "wait 199" });
});

test.each(["openai", "../../x", "é".repeat(400), ""])(
  "a wait outlives its holder and only grows (%#)",
  async (name) => {
    const { dir, ledger } = start();
    const wait = { provider: name, until: 2000.5, reason: "rate limit" };
    await ledger.holdProvider(wait);
    await ledger.holdProvider({ ...wait, until: 1000 });
    const later = openFileLedger(dir);
    expect(await later.providerWait(name, 1500)).toEqual(wait);
    expect(await later.providerWait(name, 2001)).toBeUndefined();
    expect(await later.providerWait("other", 0)).toBeUndefined();
  },
);
