import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runCommand } from "../../../src/lib/processes/command.js";
import { createRedactor } from "../../../src/lib/redact.js";
import { commandOptions } from "./helpers.js";

const SECRET = "sk-0123456789abcdef";
/** For a command that keeps a processor busy, and so takes as long as the machine's load makes it. */
const HANG_MS = 600_000;

test("gives the exit code and both streams in order, with nothing on standard input", async () => {
  const onOutput = vi.fn();
  const command = "cat; echo 1; echo 2 >&2; echo é > /dev/stderr; echo 4; exit 3";
  expect(await runCommand(commandOptions(command, { onOutput }))).toEqual({
    exitCode: 3,
    signal: null,
    timedOut: false,
    aborted: false,
    output: "1\n2\né\n4\n",
  });
  expect(onOutput).toHaveBeenCalled();
});

test("works where no named pipe can be made", async () => {
  const options = commandOptions("echo 1; echo 2 >&2; kill -9 $$");
  vi.stubEnv("PATH", options.cwd);
  const result = await runCommand(options).finally(vi.unstubAllEnvs);
  expect(result).toMatchObject({ exitCode: null, signal: "SIGKILL", output: "1\n2\n" });
});

test("600 MB without a newline leaves a marked excerpt, in bounded memory", { timeout: HANG_MS }, async () => {
  const before = process.memoryUsage.rss();
  let peak = before;
  let chunks = 0;
  const onOutput = (): void => {
    if (chunks++ % 100 === 0) peak = Math.max(peak, process.memoryUsage.rss());
  };
  const command = "printf start; head -c 600000000 /dev/zero | tr '\\0' x; printf end";
  const options = commandOptions(command, { redactor: createRedactor([SECRET]), onOutput, timeoutMs: HANG_MS });
  const { output, exitCode } = await runCommand(options);
  expect(exitCode).toBe(0);
  expect(output).toMatch(/^startx+\n\[\.\.\. 599999\d{3} characters cut \.\.\.\]\nx+end$/);
  expect(output.length).toBeLessThanOrEqual(1000);
  expect(peak - before).toBeLessThan(200e6);
});

test("a secret is hidden across chunks and at a cut", async () => {
  const redactor = createRedactor([SECRET]);
  const split = await runCommand(commandOptions("printf sk-012345; sleep 0.05; printf 6789abcdef >&2", { redactor }));
  expect(split.output).toBe("[redacted]");
  const cut = await runCommand(commandOptions(`for i in $(seq 500); do printf ${SECRET}; done`, { redactor }));
  expect(cut.output).toContain("characters cut");
  expect(cut.output).not.toMatch(/sk|def/);
});

test("a timeout keeps the output so far, and is no success even if the shell exits with 0", async () => {
  // No time passes until the shell has set its trap and spoken.
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  const letTimePass = () => clock.mockRestore();
  onTestFinished(letTimePass);
  const result = await runCommand(
    commandOptions("trap 'exit 0' TERM; echo begun; sleep 300 & wait", { timeoutMs: 300, onOutput: letTimePass }),
  );
  expect(result).toMatchObject({ timedOut: true, exitCode: null, output: expect.stringContaining("begun") });
});

test("nothing runs once aborted", async () => {
  const options = commandOptions("touch ran", { signal: AbortSignal.abort() });
  expect((await runCommand(options)).aborted).toBe(true);
  expect(existsSync(join(options.cwd, "ran"))).toBe(false);
});

test("says why a command cannot start", async () => {
  const options = commandOptions("true");
  expect((await runCommand({ ...options, cwd: join(options.cwd, "gone") })).startError).toMatch(/gone does not exist/);
  expect((await runCommand({ ...options, command: "echo \0" })).startError).toMatch(/NUL/);
  expect((await runCommand({ ...options, command: "x".repeat(3e6) })).startError).toMatch(/too long/);
});
