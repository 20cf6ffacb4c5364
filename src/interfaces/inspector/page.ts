// The page that frames Stately's inspector and passes the socket's messages on to it.
import { createHash } from "node:crypto";
import { START_OVER } from "./viewer.js";

const INSPECTOR = new URL("https://stately.ai/inspect");

const STYLE = `
:root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif; }
body { margin: 0; }
main { height: 100vh; display: flex; flex-direction: column; }
header { display: flex; flex-wrap: wrap; gap: 0 1rem; padding: 0.5rem 1rem; border-bottom: 1px solid GrayText; }
h1, p { margin: 0; font-size: inherit; }
iframe { flex: 1; border: 0; }
`;

// The socket opens when the inspector says that it listens, so nothing is buffered here, and each load gets a replay.
const SCRIPT = `
const frame = document.querySelector("iframe");
const state = document.querySelector("[role=status]");
const load = () => { frame.src = "${INSPECTOR.href}"; };
let socket;
addEventListener("message", ({ origin, source, data }) => {
  if (origin !== "${INSPECTOR.origin}" || source !== frame.contentWindow) return;
  if (data?.type !== "@statelyai.connected") return;
  if (socket) { socket.onclose = null; socket.close(); }
  socket = new WebSocket("ws://" + location.host + "/" + location.search);
  socket.onopen = () => { state.textContent = "Live."; };
  socket.onmessage = (message) => frame.contentWindow.postMessage(JSON.parse(message.data), "${INSPECTOR.origin}");
  socket.onclose = ({ code }) => {
    if (code === ${START_OVER}) load();
    else state.textContent = code === 1001 ? "Polpo has stopped." : "Disconnected. Reload to connect again.";
  };
});
load();
`;

export const PAGE: string = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Polpo inspector</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
<main>
<header>
<h1>Polpo inspector</h1>
<p>Your tasks' data is shown in a page hosted by Stately (${INSPECTOR.host}). Known secrets are removed.</p>
<p role="status">Waiting for ${INSPECTOR.host}, which needs an internet connection.</p>
</header>
<iframe title="Stately's inspector" sandbox="allow-scripts allow-same-origin allow-popups allow-downloads"></iframe>
</main>
<script>${SCRIPT}</script>
</html>
`;

export function pageHeaders(host: string): Record<string, string> {
  const hash = (source: string) => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
  return {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": [
      "default-src 'none'",
      `script-src ${hash(SCRIPT)}`,
      `style-src ${hash(STYLE)}`,
      "img-src data:",
      `connect-src ws://${host}`,
      `frame-src ${INSPECTOR.origin}`,
      "frame-ancestors 'none'",
    ].join("; "),
    // The address holds the token.
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
  };
}
