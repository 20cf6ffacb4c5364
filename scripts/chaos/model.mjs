import { setTimeout as sleep } from "node:timers/promises";
import { loadModelServer } from "../demo/server.mjs";
import { agentReply, orchestratorReply, titleOf } from "./agent.mjs";

const MAX_THINKING_MS = 40;

/** Serves the mission's models. `turns` logs the agents' requests, and `onTurn` hears each as it arrives. */
export async function startModel({ roles, random, onTurn }) {
  const { startModelServer } = await loadModelServer();
  const turns = [];
  const server = await startModelServer(async (request) => {
    const thinking = sleep(random() * MAX_THINKING_MS);
    if (request.model === "brain") return thinking.then(() => orchestratorReply(request));
    const turn = { title: titleOf(request), at: performance.now(), request, overlapped: false };
    turns.push(turn);
    onTurn(turn);
    await thinking;
    if (turns.findLast(({ title }) => title === turn.title) !== turn) {
      // The news that a killed runner's connection has closed may still be on its way.
      await sleep(MAX_THINKING_MS);
      turn.overlapped = !request.closed;
    }
    return agentReply(request, roles.get(turn.title).plan);
  });
  return { ...server, turns };
}
