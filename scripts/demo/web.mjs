import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parse } from "yaml";

/**
 * Starts the example's mission on `server`, a `polpo serve --json`, and says where to watch it. Its last task is
 * made to wait for approval, so that there is something to decide. Does nothing if the server ends first.
 */
export async function showInBrowser(server, dir, say) {
  const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  if (line === undefined) return;
  const { url, token } = JSON.parse(line);
  if (url === undefined) return console.error(line);
  const definition = parse(readFileSync(join(dir, "mission.yaml"), "utf8"));
  definition.tasks.at(-1).requireApproval = true;
  const { createClient } = await import("../../dist/client.js");
  await createClient({ url, token }).missions.execute({ definition });
  // On a terminal, the server has printed it.
  if (!process.stderr.isTTY) say(`Web UI: ${url}/#token=${encodeURIComponent(token)}`);
  say("\nThe mission is running: open the link to watch it.");
  say("Its last task will wait for your approval. Ctrl-C stops the server.");
}
