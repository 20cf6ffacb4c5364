import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { scriptedProject } from "../support/project.js";
import { fileTask, writesItsFile } from "../support/scripts.js";
import { serve } from "../support/serve.js";
import { expectAccessible, openUi } from "./browser.js";

test("a person signs in, by form or link, and the page outlasts a restart of the server", async () => {
  const project = await scriptedProject(writesItsFile);
  const server = await serve(project);
  const { page, problems } = await openUi({ url: server.url, token: "stale" });
  const connection = page.getByRole("status", { name: "Connection" });
  await page.getByText("That is not this server's token.").waitFor();
  await expectAccessible(page);
  await page.getByLabel("Token").fill(server.token);
  await page.keyboard.press("Enter");
  await page.getByText("Nothing has run here yet").waitFor();
  await expectAccessible(page);

  await page.getByRole("link", { name: "Approvals" }).click();
  await page.locator("main:focus").getByText("Nothing waits for you.").waitFor();
  await page.goto(`${server.url}/#token=%E2%9C%93%`);
  await page.getByText("That is not this server's token.").waitFor();
  await page.goto(`${server.url}/#token=${server.token}`);
  await connection.getByText("live").waitFor();
  expect(page.url()).toBe(`${server.url}/#/approvals`);

  await page.getByLabel("Theme").selectOption("Dark");
  const opened = page.context().waitForEvent("page");
  await page.evaluate("open(location.href, '', 'noopener')");
  const tab = await opened;
  await tab.getByText("Nothing waits for you.").waitFor();
  expect(await tab.evaluate("getComputedStyle(document.documentElement).colorScheme")).toBe("dark");
  expect(await tab.evaluate("JSON.stringify(localStorage)")).not.toContain(server.token);
  await tab.close();

  await server.stop("SIGKILL");
  await page.getByText("The server does not answer").waitFor();
  expect(await connection.textContent()).toBe("offline");
  const again = await serve(project, { args: ["--port", new URL(server.url).port] });
  await again.api("POST", "/tasks", fileTask("Later", { requireApproval: true }));
  await page.getByRole("article", { name: "Later" }).waitFor();
  expect(await connection.textContent()).toBe("live");
  await expect.poll(() => page.title()).toBe("(1) Approvals · Polpo");
  expect(problems.filter((problem) => !/Failed to load resource: (.* 401|net::)/.test(problem))).toEqual([]);
});

test("under a prefix it says that nothing supervises, and a page's fault leaves the navigation", async () => {
  const polpo = await (await scriptedProject(writesItsFile)).open();
  const built: typeof import("../../src/server.js") = await import(
    new URL("../../dist/server.js", import.meta.url).href
  );
  const handler = built.createHandler(polpo, { token: "secret", basePath: "/tools/polpo" });
  const server = createServer(handler.node).listen(0, "127.0.0.1");
  onTestFinished(() => {
    handler.close();
    server.close().closeAllConnections();
  });
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/tools/polpo`;
  const { page, problems } = await openUi({ url, token: "secret" });
  await page.goto(url);
  const notice = page.getByText("Nothing supervises this project");
  await notice.waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.locator("main:focus").waitFor();
  await polpo.start();
  await notice.waitFor({ state: "detached" });
  expect(problems).toEqual([]);

  await page.route("**/api/v1/status", (route) => route.fulfill({ json: {} }));
  await page.reload();
  await page.getByText("This page could not be drawn").waitFor();
  await page.getByRole("link", { name: "Approvals" }).click();
  await page.getByText("Nothing waits for you.").waitFor();
});
