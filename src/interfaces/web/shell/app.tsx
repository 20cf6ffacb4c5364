import "./shell.css";
import { type ReactNode, useMemo } from "react";
import { createClient } from "../../../client.js";
import { ServerContext } from "../live/context.js";
import { ofType, useLive } from "../live/use-live.js";
import { Badge } from "../parts/status.js";
import { Pages } from "./pages.js";
import { href, useRoute } from "./route.js";

const SECTIONS = {
  "": "Overview",
  approvals: "Approvals",
  missions: "Missions",
  tasks: "Tasks",
  chat: "Chat",
  schedules: "Schedules",
  memory: "Memory",
  events: "Events",
};

export function App(): ReactNode {
  const token = useMemo(takeToken, []);
  const server = useMemo(() => {
    const url = new URL(".", location.href).href;
    return { url, token, client: createClient({ url, token }) };
  }, [token]);
  return (
    <ServerContext value={server}>
      <Shell />
    </ServerContext>
  );
}

function Shell(): ReactNode {
  const route = useRoute();
  const waiting = useLive("approvals", (client) => client.approvals.list(), ofType("approval:")).data?.length;
  return (
    <div className="shell">
      <header className="rail">
        <a className="brand" href={href()}>
          <img src="icon.svg" alt="" width={26} height={26} /> Polpo
        </a>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([path, name]) => (
            <a key={path} href={href(path)} aria-current={(route[0] ?? "") === path ? "page" : undefined}>
              {name} {path === "approvals" && waiting ? <Badge tone="warn">{waiting}</Badge> : null}
            </a>
          ))}
        </nav>
      </header>
      <main>
        <Pages route={route} />
      </main>
    </div>
  );
}

/** The link that `polpo serve` prints carries the token in its fragment, which no request includes. */
function takeToken(): string {
  const given = /^#token=(.+)$/.exec(location.hash)?.[1];
  if (given) {
    sessionStorage.setItem("polpo-token", decodeURIComponent(given));
    history.replaceState(null, "", href());
  }
  return sessionStorage.getItem("polpo-token") ?? "";
}
