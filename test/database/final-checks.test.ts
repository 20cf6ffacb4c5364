import { expect, test } from "vitest";
import { git } from "../support/git.js";
import { call } from "../support/model-server.js";
import { titleOf } from "../support/scripts.js";
import { tempDir } from "../support/temp.js";
import { cluster, linesIn } from "./cluster.js";

test("workers check a mission's final result, and the task that broke it goes on with its conversation", async () => {
  const work = { a: ["echo new > core"], b: ["echo old > core; touch b", "", "echo new > core"] };
  const project = await cluster(
    (request) => {
      const command = work[titleOf(request) as "a"][request.turn];
      return command ? call("bash", { command }) : "Finished the work.";
    },
    { agents: [{ name: "dev", workerLabel: "gpu" }] },
  );
  await project.worker("one", { args: ["--label", "gpu"] });
  const polpo = await project.open();
  const tasks = [
    { title: "a", expectations: [{ type: "test" as const, command: "grep new core" }] },
    { title: "b", dependsOn: ["a"], expectations: [{ type: "file_exists" as const, paths: ["b"] }] },
  ];
  const report = await polpo.missions.run({ name: "far", tasks });

  expect(report).toMatchObject({ allPassed: true, proof: { status: "passed" } });
  expect(project.landed("polpo/far", "core")).toBe("new");
  const { messages } = await polpo.tasks.transcript({ id: "b" });
  expect(messages.filter(({ role }) => role === "user")).toHaveLength(2);
  expect(messages).toHaveLength(8);
});

test("workers check a batch once, and the final result reuses that", async () => {
  const outside = tempDir();
  const project = await cluster(
    (request) => (request.turn === 0 ? call("bash", { command: `touch ${titleOf(request)}` }) : "Finished the work."),
    { settings: { maxConcurrency: 3, sandbox: { writable: [outside] } } },
  );
  await project.worker("one");
  const polpo = await project.open();
  const expectations = [{ type: "test" as const, command: `if [ -e a -a -e b ]; then echo ? >> ${outside}/runs; fi` }];
  const tasks = ["a", "b", "c"].map((title) => ({ title, expectations, requireApproval: true }));
  await polpo.start();
  await polpo.missions.execute({ definition: { name: "far", tasks } });
  for (const { title: id } of tasks)
    await expect.poll(async () => (await polpo.tasks.show({ id })).status).toBe("awaiting_approval");
  await polpo.stop();
  for (const { title } of tasks) await polpo.approvals.approve({ id: title });
  await polpo.start();
  await expect.poll(async () => (await polpo.missions.show({ id: "far" })).status).toBe("completed");

  expect(linesIn(`${outside}/runs`)).toEqual(["a b c"]);
  expect(git(project.remote, "rev-list", "--count", "main..polpo/far")).toBe("3");
  expect(git(project.remote, "for-each-ref", "refs/polpo/")).toBe("");
});
