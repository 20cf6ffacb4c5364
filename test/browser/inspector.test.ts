import type { StatelyInspectionEvent } from "@statelyai/inspect";
import { buildSync } from "esbuild";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { lineOf } from "../interfaces/inspector/watch.js";
import { scriptedProject } from "../support/project.js";
import { fileTask, writesItsFile } from "../support/scripts.js";
import { serve } from "../support/serve.js";
import { expectAccessible, openUi } from "./browser.js";

const HOSTED = "https://stately.ai/inspect";
const ELSEWHERE = "https://elsewhere.test/";
const PATIENT = { timeout: 20_000 };

/** Stands in for the hosted page: the package's own receiver, which keeps what it hears. */
function receiverPage() {
  const contents = `import { createBrowserReceiver } from "@statelyai/inspect";
    window.seen = [];
    createBrowserReceiver().subscribe((event) => seen.push(event));`;
  const { outputFiles } = buildSync({ stdin: { contents, resolveDir: process.cwd() }, bundle: true, write: false });
  return `<!doctype html><meta charset="utf-8"><script>${outputFiles[0]?.text}</script>`;
}

async function linesIn(page: Page) {
  const seen = await page.frames()[1]?.evaluate<StatelyInspectionEvent[]>("window.seen ?? []");
  return seen?.map(lineOf) ?? [];
}

test("the link's page passes the live machines to the inspector's origin, and to no other", async () => {
  const server = await serve(await scriptedProject(writesItsFile), { args: ["--inspect"] });
  const { inspector } = JSON.parse(server.stdout());
  // Whatever is not intercepted ends at our own server, so the real host is never contacted.
  const ui = await openUi(server, { proxy: { server: server.url, bypass: "127.0.0.1" } });
  const { page } = ui;
  await page.goto("about:blank");
  const body = receiverPage();
  const referrers: unknown[] = [];
  await page.route(/^https:/, (route) => {
    referrers.push(route.request().headers().referer);
    return route.fulfill({ contentType: "text/html", body });
  });
  ui.problems.length = 0;

  await page.goto(inspector);
  await expect.poll(() => page.getByRole("status").textContent(), PATIENT).toBe("Live.");
  await server.api("POST", "/tasks", fileTask("a"));
  await expect.poll(() => linesIn(page), PATIENT).toContain('task: a = "done"');
  expect(await linesIn(page)).toEqual(
    expect.arrayContaining([" + supervisor", "supervisor + task: a", "supervisor > task: a START"]),
  );
  expect([page.frames()[1]?.url(), referrers.filter(Boolean)]).toEqual([HOSTED, []]);
  expect(await page.locator("header").textContent()).toContain("hosted by Stately");
  expect(ui.problems.filter((problem) => !problem.startsWith("A request to"))).toEqual([]);
  await expectAccessible(page);

  await page.reload();
  await expect.poll(() => linesIn(page), PATIENT).toContain(" + supervisor");
  expect(await linesIn(page)).not.toContain("supervisor + task: a");

  await page.frames()[1]?.evaluate(`location.href = "${ELSEWHERE}"`);
  await expect.poll(() => ui.problems.join(), PATIENT).toContain("frame-src https://stately.ai");
  await server.stop();
  await expect.poll(() => page.getByRole("status").textContent(), PATIENT).toBe("Polpo has stopped.");
});
