import { expect, test } from "vitest";
import type { OldWork } from "../../../src/domain/ports/checkouts.js";
import { git } from "../../support/git.js";
import { repository } from "./fixture.js";

test("refs go once their work is elsewhere, and those of unlanded work only on request", async () => {
  const p = repository();
  for (const id of ["done", "redone", "failed", "young"]) await p.work(id, { [id === "redone" ? "done" : id]: "x" });
  for (const id of ["redone", "failed", "young"]) await p.review(id);
  await p.land("done");
  const old: OldWork = {
    task: async (id) => (id === "young" ? undefined : "ended"),
    branch: async () => "ended",
    before: Date.now(),
  };
  const prune = (options = {}) => p.checkouts.prune(old, { dryRun: false, unlanded: false, ...options });
  const refs = () => git(p.dir, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/polpo/").split("\n");
  expect(await prune()).toEqual({ count: 0, unlanded: 2 });

  git(p.dir, "merge", "--squash", "polpo/ship");
  git(p.dir, "commit", "-m", "Squash");
  expect([await prune({ dryRun: true }), refs().length]).toEqual([{ count: 2, unlanded: 1 }, 4]);
  await prune();
  expect(refs()).toEqual(["tasks/failed/s1", "tasks/young/s1"]);
  expect([await prune({ unlanded: true }), refs()]).toEqual([{ count: 1, unlanded: 0 }, ["tasks/young/s1"]]);
  expect(p.landed("done")).toBe("x");
});
