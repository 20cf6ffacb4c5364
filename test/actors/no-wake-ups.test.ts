import { expect, test, vi } from "vitest";
import { call } from "../support/model-server.js";
import { scriptedProject } from "../support/project.js";
import { fileTask, titleOf, writesItsFile } from "../support/scripts.js";

const lostWakeUps = vi.hoisted(() => ({ count: 0 }));

vi.mock("../../src/machines/supervisor.js", async (original) => {
  const { supervisorMachine } = await original<typeof import("../../src/machines/supervisor.js")>();
  return { supervisorMachine: supervisorMachine.provide({ actions: { wake: () => void lostWakeUps.count++ } }) };
});

test("with every wake-up lost, the tick alone takes a mission through a question and a fix", async () => {
  const project = await scriptedProject(
    (request) => {
      if (request.model === "brain") return call("submit_answer", { answer: "Use JWT." });
      if (titleOf(request) === "b") return writesItsFile(request);
      return ["Should I use JWT or sessions?", "Done.", call("write", { path: "a.txt", content: "" }), "Fixed."][
        request.turn
      ];
    },
    { settings: { tickInterval: 50 } },
  );
  const polpo = await project.open();
  const report = await polpo.missions.run({ name: "m", tasks: [fileTask("a"), fileTask("b", { dependsOn: ["a"] })] });

  expect(report.tasks).toMatchObject([
    { status: "done", questionRounds: 1, fixAttempts: 1, retries: 0 },
    { status: "done", questionRounds: 0, fixAttempts: 0, retries: 0 },
  ]);
  expect(lostWakeUps.count).toBeGreaterThan(5);
});
