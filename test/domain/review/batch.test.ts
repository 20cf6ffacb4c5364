import fc from "fast-check";
import { expect, test } from "vitest";
import type { DueCheck } from "../../../src/domain/missions/final-checks.js";
import { passingPart } from "../../../src/domain/review/batch.js";

/** Task `i` has the check `keys[i]`. */
async function search(keys: string[], fails: (key: string, size: number) => boolean) {
  const runs: string[] = [];
  const run = async ({ key }: DueCheck, size: number) => {
    runs.push(`${key}@${size}`);
    return !fails(key, size);
  };
  const due = (size: number) => [...new Set(keys.slice(0, size))].map((key) => ({ key }) as DueCheck);
  const { size, clashes } = await passingPart({ due, holds: run, passes: run }, keys.length);
  return { size, clashes: clashes.map(({ index, check }) => [index, check.key]), runs };
}

test("tasks that share a check pass on one run of it", async () => {
  expect(await search(Array(10).fill("test"), () => false)).toEqual({ size: 10, clashes: [], runs: ["test@10"] });
});

test("a failure is bisected to the task that causes it, and the part below is not checked twice", async () => {
  expect(await search(Array(10).fill("test"), (_, size) => size > 6)).toEqual({
    size: 6,
    clashes: [[6, "test"]],
    runs: ["test@10", "test@5", "test@7", "test@6"],
  });
});

test("a check is not run on work below its own task", async () => {
  expect(await search([..."abcd"], (key) => key === "d")).toEqual({
    size: 3,
    clashes: [[3, "d"]],
    runs: ["a@4", "b@4", "c@4", "d@4", "a@3", "b@3", "c@3"],
  });
});

test("however checks fail, what lands has passed all its checks on that very commit", async () => {
  const keys = fc.array(fc.constantFrom(..."abc"), { minLength: 1, maxLength: 12 });
  const failing = fc.array(fc.tuple(fc.constantFrom(..."abc"), fc.integer({ min: 1, max: 12 })), { maxLength: 25 });
  const property = fc.asyncProperty(keys, failing, async (keys, failing) => {
    const fails = (key: string, size: number) => failing.some(([one, at]) => one === key && at === size);
    const { size, clashes, runs } = await search(keys, fails);
    for (const key of keys.slice(0, size))
      expect([runs.includes(`${key}@${size}`), fails(key, size)]).toEqual([true, false]);
    for (const [index, key] of clashes) expect(fails(key as string, Number(index) + 1)).toBe(true);
    expect(clashes.at(-1)?.[0] ?? keys.length).toBe(size);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});
