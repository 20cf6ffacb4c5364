import { type CliOptions, startCli } from "./cli.js";

/** Starts a real `polpo serve` on a project, such as a `scriptedProject`. It is killed if it outlives the test. */
export async function serve({ dir }: { dir: string }, { args = [], env }: { args?: string[] } & CliOptions = {}) {
  const started = startCli(["serve", "--port", "0", "--json", "--dir", dir, ...args], {
    env: { POLPO_TOKEN: "", ...env },
  });
  const { url, token } = await new Promise<{ url: string; token: string }>((resolve, reject) => {
    started.child.stdout.on("data", () => {
      const line = /^(\{"url".*)\n/.exec(started.stdout())?.[1];
      if (line) resolve(JSON.parse(line));
    });
    started.exited.then(({ stderr }) => reject(new Error(`polpo serve ended: ${stderr}`)), reject);
  });
  return {
    ...started,
    url,
    token,
    pid: started.child.pid as number,
    /** Resolves with the exit code and all that it printed. */
    stop(signal: NodeJS.Signals = "SIGTERM") {
      started.child.kill(signal);
      return started.exited;
    },
    /** Calls a path under /api/v1 with the token. */
    async api(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
      const response = await fetch(`${url}/api/v1${path}`, {
        method,
        headers: { authorization: `Bearer ${token}`, ...headers },
        body: body === undefined ? undefined : JSON.stringify(body),
      });
      return { status: response.status, headers: response.headers, json: JSON.parse(await response.text()) };
    },
  };
}
