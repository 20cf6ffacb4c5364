import "./memory.css";
import type { ReactNode } from "react";
import { useLive } from "../live/use-live.js";
import { Page, Problem } from "../parts/page.js";
import { href, useRoute } from "../shell/route.js";
import { Notes } from "./notes.js";

export function Memory(): ReactNode {
  const [, kind, name] = useRoute();
  const agents = useLive(
    "agents",
    (client, signal) => client.agents.list({}, { signal }),
    () => false,
  );
  const agent = kind === "agents" ? name : undefined;
  const system = kind === "instructions";
  const link = (label: string, isCurrent: boolean, ...path: string[]) => (
    <a key={path.join("/")} href={href("memory", ...path)} aria-current={isCurrent ? "page" : undefined}>
      {label}
    </a>
  );
  const notes = system
    ? {
        target: { system },
        label: "Standing instructions",
        hint: "Rules for planning, chat and answers to agents, such as: Keep tasks small.",
      }
    : agent
      ? { target: { agent }, label: `Memory of ${agent}`, hint: "What this agent should know, from task to task." }
      : { target: {}, label: "Project memory", hint: "What every agent should know, such as: We use pnpm." };
  return (
    <Page title="Memory">
      <nav className="memory-tabs" aria-label="Memories">
        {link("Project", !system && !agent)}
        {link("Standing instructions", system, "instructions")}
        {agents.data?.map((each) => link(`Agent ${each.name}`, each.name === agent, "agents", each.name))}
      </nav>
      <Problem error={agents.error} />
      <Notes key={notes.label} {...notes} />
    </Page>
  );
}
