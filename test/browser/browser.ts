import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";

const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

/** The web UI of a server, signed in, in real Chromium. `problems` collects console errors and requests to other hosts. */
export async function openUi({ url, token }: { url: string; token: string }, options: BrowserContextOptions = {}) {
  const browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const problems: string[] = [];
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(`A request to ${request.url()}`));
  await page.goto(`${url}/#token=${encodeURIComponent(token)}`);
  await page.getByRole("navigation").or(page.getByRole("textbox")).or(page.getByLabel("Token")).first().waitFor();
  return { page, problems, go: (route: string) => page.goto(`${url}/#/${route}`) };
}

export async function expectAccessible(page: Page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run()");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`)).toEqual([]);
}

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((dir) => names.map((name) => join(dir, name)));
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!found) throw new Error("These tests need Chromium. Install it, or set CHROMIUM to its path.");
  return found;
}
