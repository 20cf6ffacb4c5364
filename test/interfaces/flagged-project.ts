import { initRepository } from "../support/git.js";
import { call } from "../support/model-server.js";
import { apiKey, scriptedProject } from "../support/project.js";
import { fileTask, titleOf } from "../support/scripts.js";

const TEST = 'test("adds", () => {\n  expect(sum(1, 2)).toBe(3);\n});\n';
export const HOSTILE = "\x1b[2J<img src=x onerror=alert(1)>\tend\r\n";

/** "Land" passes, "Cheat" skips a test and will not restore it, and "Break" fails with a long file that holds a key. */
export const mission = {
  name: "ship it",
  tasks: [fileTask("Land"), fileTask("Cheat"), fileTask("Break", { maxRetries: 0 })],
};

export async function flaggedProject(settings = {}) {
  const commands: Record<string, string> = {
    Land: `printf '%s' '${HOSTILE}' > Land.txt; rm old.md`,
    Cheat: "echo x > Cheat.txt; sed 's/^test(/test.skip(/' sum.test.js > t; mv t sum.test.js",
    Break: "seq 1 1000 > long.txt; cp key.txt leak.txt",
  };
  const project = await scriptedProject(
    (request) => (request.turn === 0 ? call("bash", { command: commands[titleOf(request)] }) : "It is done."),
    {
      settings: { isolation: "worktree", maxFixAttempts: 0, ...settings },
      files: { "mission.json": JSON.stringify(mission) },
    },
  );
  const base = initRepository(project.dir, { "sum.test.js": TEST, "old.md": "Old\n", "key.txt": `${apiKey}\n` });
  return { ...project, base };
}
