import { expect, onTestFinished, test } from "vitest";
import { cli } from "../support/cli.js";
import { git, initRepository, writeFiles } from "../support/git.js";
import { startModelServer } from "../support/model-server.js";
import { endRunners } from "../support/project.js";
import { tempDir } from "../support/temp.js";
import { checkScript, commandsOf } from "./command-line.js";
import { blocksIn, LANGUAGES, WALKTHROUGH } from "./manual.js";
import { BLOG, slugifying } from "./slugify.js";

test("the tutorial and the README's first screen work, and print what they show", async () => {
  const server = await startModelServer(slugifying);
  const cwd = tempDir();
  onTestFinished(() => server.close().then(() => endRunners(cwd)));
  initRepository(cwd, BLOG);
  writeFiles(cwd, { "accents.yaml": blocksIn(["yaml"], "README.md")[0].code });
  /** In place of what the reader types at a prompt. */
  const answers = { init: ["--model", "local:coder", "--base-url", server.baseUrl], do: ["--yes"] };
  const printed = new Map<string, string>();

  for (const page of WALKTHROUGH) {
    let last = "";
    for (const { language, code, line } of blocksIn([...LANGUAGES.shell, "text"], page)) {
      if (language === "text") {
        for (const part of code.split("...\n")) expect(steady(last), `${page}:${line}`).toContain(steady(part));
        continue;
      }
      for (const [program, ...args] of commandsOf(code)) {
        if (program !== "polpo") checkScript(program, args);
        else last = await polpo(args);
      }
    }
  }
  expect(git(cwd, "ls-files", "docs", "src")).toBe("docs/slugify.md\nsrc/slugify.js");

  /** The README starts from the tutorial's goal, which is not worked on twice. */
  async function polpo(args: string[]): Promise<string> {
    const command = args
      .slice(0, 3)
      .filter((word) => word !== "--name")
      .join(" ");
    if (!printed.has(command)) {
      const { code, stdout, stderr } = await cli([...args, ...(answers[args[0]] ?? [])], { cwd });
      expect(code, `polpo ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
      printed.set(command, stderr + stdout);
    }
    return printed.get(command) ?? "";
  }
});

/** Without what differs from run to run: times and commits. */
function steady(text: string): string {
  return text.replace(/\d\d:\d\d:\d\d|\b[\da-f]{12}\b/g, "#");
}
