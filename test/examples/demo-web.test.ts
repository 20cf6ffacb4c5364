import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/root.mjs";
import { createClient } from "../../src/interfaces/client/index.js";
import { endRunners } from "../support/project.js";
import { tempDir } from "../support/temp.js";

test("with --serve, the example prints a link to a server on which its mission runs", async () => {
  const temp = tempDir();
  const demo = execa(process.execPath, [join(root, "scripts/demo.mjs"), "--serve"], {
    env: { TMPDIR: temp, POLPO_TOKEN: "" },
    reject: false,
    forceKillAfterDelay: 60_000,
  });
  onTestFinished(async () => {
    demo.kill();
    await demo;
    await Promise.all(readdirSync(temp).map((name) => endRunners(join(temp, name))));
  });
  let said = "";
  demo.stdout.on("data", (chunk) => {
    said += chunk;
  });
  await expect.poll(() => said).toContain("Ctrl-C");
  const [, url = "", token = ""] = /(http:\S+)#token=(\S+)/.exec(said) ?? [];
  expect(await (await fetch(url)).text()).toContain("<title>Polpo</title>");
  expect(await createClient({ url, token }).missions.list()).toMatchObject([{ status: "active" }]);
  demo.kill();
  expect((await demo).exitCode).toBe(0);
});
