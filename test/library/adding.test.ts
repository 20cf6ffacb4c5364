import { expect, test } from "vitest";
import { scriptedProject } from "../support/project.js";
import { fileTask, writesItsFile } from "../support/scripts.js";

test.each(["file", "sqlite"])(
  "with no supervisor, adds in a row see what others did between them (%s)",
  async (storage) => {
    const project = await scriptedProject(writesItsFile, { settings: { storage } });
    const [one, other] = [await project.open(), await project.open()];
    await one.tasks.add(fileTask("a"));
    expect((await one.tasks.add(fileTask("b", { dependsOn: ["a"] }))).waitingOn).toContain('"a" (pending)');
    await other.tasks.cancel({ id: "b" });
    await other.tasks.add(fileTask("c"));
    const { waitingOn } = await one.tasks.add(fileTask("d", { dependsOn: ["b", "c"] }));
    expect(waitingOn).toContain('"b" (failed), "c" (pending)');
    await one.tasks.add(fileTask("e"));
    expect((await other.status.show()).tasks).toMatchObject({ pending: 4, failed: 1 });
  },
);
