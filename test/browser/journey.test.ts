import { expect, test } from "vitest";
import { scriptedProject } from "../support/project.js";
import { fileTask, gate, titleOf, writesItsFile } from "../support/scripts.js";
import { serve } from "../support/serve.js";
import { expectAccessible, openUi } from "./browser.js";

test("a person starts a mission, watches it move, reads a transcript and approves the result", async () => {
  const gates = { Schema: gate(), API: gate() };
  const project = await scriptedProject(async (request) => {
    if (request.turn === 1) await gates[titleOf(request) === "Schema" ? "Schema" : "API"].opened;
    return writesItsFile(request);
  });
  const { page, problems } = await openUi(await serve(project));
  const link = (name: string) => page.getByRole("link", { name }).first();
  const section = (name: string) => page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name });
  const tasks = [fileTask("Schema"), fileTask("API", { dependsOn: ["Schema"], requireApproval: true })];

  await link("Plan a mission").click();
  await page.getByRole("textbox", { name: /YAML/ }).fill(JSON.stringify({ name: "auth", tasks }));
  await page.getByRole("button", { name: /^Start/ }).click();
  await link("Schema: working").waitFor();
  await link("API: pending").waitFor();
  gates.Schema.open();
  await link("Schema: done").waitFor();
  await link("API: working").waitFor();
  await expectAccessible(page);

  await section("Overview").click();
  await page.getByText("1 of 2 done").waitFor();
  await page.getByRole("region", { name: "Running" }).getByRole("link", { name: "API" }).click();
  const transcript = page.getByRole("log", { name: "Messages" });
  await transcript.getByText("write API.txt", { exact: true }).waitFor();
  gates.API.open();
  await transcript.getByText("Wrote API.txt.").waitFor();
  await expect.poll(() => page.title()).toBe("(1) API · Polpo");
  await expectAccessible(page);

  await section("Approvals").click();
  const card = page.getByRole("article", { name: "API" });
  await card.getByText("all present").waitFor();
  await card.getByRole("button", { name: "Approve" }).press("Enter");
  await page.getByText("Nothing waits for you.").waitFor();

  await section("Overview").click();
  await page.getByRole("region", { name: "Recently finished" }).getByText("completed").waitFor();
  await page.getByText("Nothing needs you.").waitFor();
  await expectAccessible(page);
  expect(project.read("API.txt")).toBe("x");
  expect(problems).toEqual([]);
});
