import { expect, test } from "vitest";
import { scriptedProject } from "../support/project.js";
import { serve } from "../support/serve.js";
import { openUi } from "./browser.js";

async function waitingForApproval(title: string) {
  const served = await serve(await scriptedProject(() => "Finished."));
  await served.api("POST", "/tasks", { title, requireApproval: true });
  const ui = await openUi(served);
  await ui.go("approvals");
  await ui.page.getByRole("textbox").first().waitFor();
  return ui;
}

test("text cannot reorder itself, and a typed note outlasts a look at another page", async () => {
  const { page, go, problems } = await waitingForApproval("Run \u202etxt.b \u001b[31mnow");
  expect(await page.locator("main").innerText()).toContain("Run \ufffdtxt.b now");
  await page.getByRole("textbox").first().fill("Looks right");
  await go("tasks");
  await page.getByRole("heading", { name: "Tasks" }).waitFor();
  await go("approvals");
  expect(await page.getByRole("textbox").first().inputValue()).toBe("Looks right");
  expect(problems).toEqual([]);
});

test("a tab that is out of view holds no stream, and is live again once it is back", async () => {
  const { page } = await waitingForApproval("a");
  const hide = (hidden: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  const connection = () => page.getByLabel("Connection").innerText();
  await hide(true);
  await expect.poll(connection).toBe("offline");
  await hide(false);
  await expect.poll(connection).toBe("live");
});
