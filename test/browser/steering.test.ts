import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createClient } from "../../src/interfaces/client/index.js";
import { commitFiles, git, initRepository } from "../support/git.js";
import { call } from "../support/model-server.js";
import { png } from "../support/pictures.js";
import { scriptedProject } from "../support/project.js";
import { fileTask, gate, never } from "../support/scripts.js";
import { serve } from "../support/serve.js";
import { tempDir } from "../support/temp.js";
import { expectAccessible, openUi } from "./browser.js";

// One project and one page serve all of this, since each costs seconds.
test("a person steers a mission from a goal to a merge, and the page keeps what they typed", {
  timeout: 400_000,
}, async () => {
  const plan = { name: "form", tasks: [fileTask("a", { allowTestChanges: true })] };
  let isHandedBack = false;
  const project = await scriptedProject(
    ({ model, tools, last }) => {
      if (tools.includes("submit_mission")) return call("submit_mission", plan);
      if (model === "coder" || !isHandedBack) return never();
      return last.includes("Add b too") ? call("write", { path: "b.txt", content: "b" }) : "Done.";
    },
    { settings: { isolation: "worktree" }, input: ["text", "image"] },
  );
  const remote = tempDir();
  git(remote, "init", "--quiet", "--bare");
  initRepository(project.dir, { ".gitignore": ".polpo/\n" });
  git(project.dir, "config", "user.name", "Test");
  git(project.dir, "config", "user.email", "test@example.com");
  git(project.dir, "remote", "add", "origin", remote);
  const served = await serve(project);
  const client = createClient(served);
  const { page, go, problems } = await openUi(served, { viewport: { width: 390, height: 800 } });
  page.setDefaultTimeout(20_000);
  const questions: string[] = [];
  page.on("dialog", (dialog) => {
    questions.push(dialog.message());
    return dialog.accept();
  });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const press = (name: string) => button(name).click();
  const see = (text: string | RegExp) => page.getByRole("main").getByText(text).first().waitFor();
  const editor = page.getByLabel("As YAML or JSON");

  // A goal with a pasted picture becomes a draft, whose text stays as it was typed.
  await go("missions/new");
  await page.getByLabel("What should be done?").fill("Build this form");
  await page.getByLabel("What should be done?").evaluate(
    (box, bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], "form.png", { type: "image/png" }));
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    },
    [...png(4, 4)],
  );
  await button("Remove form.png").waitFor();
  await press("Plan it");
  await see("“a” may change existing tests");
  await editor.fill(`${await editor.inputValue()}deadline: 2h # before lunch\nbudget: { usd: 5 }\n`);
  await press("Save as a draft");
  await page.getByRole("region", { name: "Plan" }).getByText("$5.00").waitFor();
  const [{ id }] = await client.missions.list();
  await see("“a” may change existing tests");
  await expectAccessible(page);

  // Saving it touches neither a running namesake nor another draft, and starting it asks.
  const rival = await client.missions.execute({ definition: { name: "live", tasks: [{ title: "r" }] } });
  await client.missions.pause({ id: rival.id });
  await client.missions.create({ definition: { name: "other", tasks: [{ title: "o" }] } });
  for (const name of ["other", "live"]) {
    await page.getByRole("link", { name: "Edit", exact: true }).click();
    expect(await editor.inputValue()).toContain("deadline: 2h # before lunch");
    await editor.fill((await editor.inputValue()).replace(/^name: .*/m, `name: ${name}`));
    await press("Save as a draft");
    await page.getByRole("heading", { name, level: 1 }).waitFor();
  }
  expect((await client.missions.list()).map(({ status }) => status)).toEqual(["draft", "active", "draft"]);
  writeFileSync(join(project.dir, ".gitignore"), ".polpo/\n*.log\n");
  await press("Start");
  await see("aborts it and cancels its unfinished tasks");
  await press("Replace it");
  await page.getByRole("alert").getByText("uncommitted changes").waitFor();
  await expect(client.missions.update({ id, definition: plan, source: "late" })).rejects.toThrow("no longer a draft");

  // The view and the filters are in the address, and a running task's time moves.
  await press("List");
  await page.getByLabel("Title contains").fill("a");
  await page.reload();
  expect(page.url()).toContain(`${id}?view=list&text=a`);
  expect(await page.getByLabel("Title contains").inputValue()).toBe("a");
  const time = () => page.locator("td.figure").nth(1).textContent();
  await expect.poll(time).toMatch(/\ds/);
  await expect.poll(time).not.toBe(await time());
  await expect
    .poll(() => project.server.requests.map(({ body }) => JSON.stringify(body)).join())
    .toContain("data:image/png");
  await press("Pause");
  await press("Resume");
  await page.getByRole("table").getByRole("link", { name: "a", exact: true }).click();

  // Pause, a queued and an unsent message, and an edit.
  await page.getByRole("link", { name: "live" }).waitFor();
  await press("Pause");
  await see("To go on: “Resume”");
  await page.getByLabel("Say something to dev").fill("Mind the gap");
  await press("Send");
  await see("Queued.");
  await page.getByLabel("Say something to dev").fill("Half a thought");
  await press("Edit");
  await page.getByLabel("must be done first").fill("nope");
  await page.reload();
  await see("Mind the gap");
  expect(await page.getByLabel("Say something to dev").inputValue()).toBe("Half a thought");
  await press("Save");
  await page.getByRole("alert").getByText("nope").waitFor();
  await expectAccessible(page);
  await page.getByLabel("must be done first").fill("");
  await page.getByRole("alert").getByText("nope").waitFor({ state: "detached" });
  await page.getByLabel("What to do").fill("Write a.txt, briefly");
  await press("Save");
  await page.getByRole("region", { name: "Brief" }).getByText("briefly").waitFor();

  // Cancel, retry with another model, take over and hand back.
  await press("Cancel task");
  expect(await page.getByText("Cancelled by a person.").getAttribute("data-tone")).toBe("dim");
  await expect.poll(() => page.title()).toBe("a · Polpo");
  await press("Retry another way");
  await page.getByLabel("Another model").fill("local:brain");
  await press("Try again");
  await see("local:brain");
  await press("Take over");
  writeFileSync(join((await page.locator("code.folder").textContent()) ?? "", "a.txt"), "by hand");
  await press("Hand back for review");
  isHandedBack = true;

  // A follow-up. The chart's lit state stays on a phone's screen, at a size that can be read.
  await press("Follow up");
  const lit = await page.locator('[data-chart="statuses"] [data-state="done"][data-tone]').boundingBox();
  expect([(lit?.x ?? -1) >= 0, (lit?.x ?? 0) + (lit?.width ?? 0) <= 390, (lit?.width ?? 0) >= 116]).toEqual([
    true,
    true,
    true,
  ]);
  await page.getByLabel("What should change?").fill("Add b too");
  await press("Reopen the task");
  await page.getByRole("log").getByText("Add b too").first().waitFor();
  await client.tasks.add({ title: "spare", mission: id, dependsOn: ["a"] });
  await go("tasks/spare");
  await press("Remove");
  await see("Removed “spare”.");

  // Sync, a pull request, and a merge.
  await see(/^completed$/);
  commitFiles(project.dir, { "theirs.txt": "x" });
  await press("Sync");
  await press("Sync now");
  await see("into the mission's branch.");
  await expect.poll(async () => (await client.missions.show({ id })).status).toBe("completed");
  await see(/^completed$/);
  await press("Pull request");
  await page.getByLabel("Branch on the remote").fill("form");
  await page.getByRole("region", { name: "Its text" }).getByText("Proof", { exact: true }).waitFor();
  await expectAccessible(page);
  await press("Push and open");
  await see("No pull request was opened");
  expect(git(remote, "show", "form:a.txt")).toBe("by hand");
  await press("Merge");
  await page.getByLabel("As one commit").check();
  await press("Merge now");
  await see("Merged as one commit into main");
  expect([project.read("a.txt"), project.read("b.txt")]).toEqual(["by hand", "b"]);

  // The overview opens with the news, and has the drafts and the chart.
  await go("");
  await see("1 task finished, 1 task was cancelled or rejected.");
  await see("Nothing needs you.");
  await page.getByRole("region", { name: "Drafts" }).getByRole("link", { name: "other" }).waitFor();
  await see(/^Most on .*: \$/);
  await expectAccessible(page);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
  await press("Mark as seen");
  await page.getByRole("region", { name: "Since you last looked" }).getByText("No task has ended.").waitFor();

  // A request that hangs says so, and its answer does not pull the person back. Abort says that it ends a schedule.
  await go("missions/new");
  await editor.fill("name: nightly\nschedule: '0 3 1 1 *'\ntasks: [{ title: n }]");
  const held = gate();
  await page.route("**/missions/execute", (route) => held.opened.then(() => route.continue()), { times: 1 });
  await press("Schedule it");
  await see("The server is slow to answer");
  await go("missions");
  held.open();
  await page.getByRole("link", { name: "nightly" }).click();
  await press("Abort");
  await see(/^cancelled$/);
  expect(questions.at(-1)).toContain("ends the schedule of “nightly” for good");

  // A second tab opens no stream until the first has gone out of view. Signing out holds for both.
  const streams: string[] = [];
  page.context().on("request", (request) => {
    if (request.headers().accept === "text/event-stream") streams.push(request.url());
  });
  const opened = page.context().waitForEvent("page");
  await page.evaluate("open('#/missions', '', 'noopener')");
  const tab = await opened;
  await tab.getByRole("link", { name: "nightly" }).waitFor();
  const draft = (name: string) => client.missions.create({ definition: { name, tasks: [{ title: "t" }] } });
  await draft("shared");
  await tab.getByRole("link", { name: "shared" }).waitFor();
  expect(streams).toEqual([]);
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  await draft("handed");
  await tab.getByRole("link", { name: "handed" }).waitFor();
  expect(streams).toHaveLength(1);
  await tab.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Token").waitFor();
  expect(await page.evaluate("JSON.stringify(sessionStorage)")).not.toContain(served.token);

  // The browser itself logs the refusals, and a refresh may have asked for the task that was just removed.
  expect(problems.filter((problem) => !/status of 40[049]/.test(problem))).toEqual([]);
});
