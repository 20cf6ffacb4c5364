// The SDK's own transport cannot start a server in a session of its own, nor record it before it runs.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { systemCode } from "../../domain/errors.js";
import type { McpLaunch } from "../../domain/run.js";
import { MARKERS_VARIABLE } from "../../domain/secrets.js";
import { identify } from "../../processes/identity.js";
import { boundedOutput } from "../../processes/output.js";
import { recordCommand, remember, track } from "../../processes/scope.js";
import type { ToolContext } from "../tools/tool.js";
import { type Link, MAX_MESSAGE_BYTES, type OnBreak } from "./link.js";

const LAST_WORDS_LENGTH = 2000;
const TRACK_INTERVAL_MS = 1000;
/** How long output is still read after the exit, when a descendant holds the pipes open. */
const DRAIN_MS = 150;

/** Starts the server in the run's scope, so that whoever reaps the scope ends it. */
export function stdioLink({ argv, cwd, env }: McpLaunch, context: ToolContext, onBreak: OnBreak): Link {
  const [command = "", ...args] = argv;
  if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
  const record = recordCommand(context.scopeDir);
  const markers = [context.env[MARKERS_VARIABLE], record.marker].filter(Boolean).join(",");
  const child = spawn(command, args, {
    cwd,
    env: { ...context.env, ...env, [MARKERS_VARIABLE]: markers },
    detached: true,
  });
  const leader = identify(child.pid ?? 0);
  if (leader) remember(record, [leader]);
  const tracker = setInterval(() => {
    try {
      if (leader) track(record, leader.pid);
    } catch {
      // The marker still finds what tracking misses.
    }
  }, TRACK_INTERVAL_MS);

  const said = boundedOutput(LAST_WORDS_LENGTH, context.redactor);
  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) =>
      resolve(systemCode(error) === "ENOENT" ? `the program "${command}" was not found` : error.message),
    );
    child.once("exit", (code, signal) => {
      const report = () => resolve(signal ? `it was killed by ${signal}` : `it exited with code ${code}`);
      child.once("close", report);
      setTimeout(() => setImmediate(report), DRAIN_MS);
    });
  }).then((how) => {
    clearInterval(tracker);
    const words = said.end().trim();
    onBreak(words ? `${how}, after printing: ${words}` : how, true);
  });

  const transport: Transport = {
    async start() {},
    send: async (message) => void child.stdin.write(serializeMessage(message)),
    close: async () => void child.stdin.end(),
  };
  const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  // A broken pipe is followed by the exit, which says more.
  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", said.push);
  child.stdout.on("data", (chunk: Buffer) => {
    try {
      buffer.append(chunk);
    } catch {
      return onBreak(`it sent a message of over ${MAX_MESSAGE_BYTES} bytes`, false);
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        transport.onmessage?.(message);
      } catch {
        // Many servers print a banner among their messages.
      }
    }
  });
  return { transport, leave: () => transport.close().then(() => ended) };
}
