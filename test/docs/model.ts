import { call, type ModelRequest, type Reply } from "../support/model-server.js";
import { fileTask } from "../support/scripts.js";

export const CHAT_REPLY = "Nothing is running.";

/** What the sample mission of `polpo init` asks for. */
const GREETING = { path: "hello-polpo.mjs", content: 'console.log("Hello, " + process.argv[2] + "!");\n' };

/** Plans one task, gives one reply in a chat, and as an agent writes each file that its task names. */
export function obliging({ model, tools, turn, first }: ModelRequest): Reply {
  if (tools.includes("submit_mission")) return call("submit_mission", { name: "login", tasks: [fileTask("login")] });
  if (model === "brain") return CHAT_REPLY;
  if (turn === 0 && first.includes("hello-polpo.mjs")) return call("write", GREETING);
  const paths = [...new Set(first.match(/\w+\.(md|sql|txt)\b/g))];
  if (turn > 0 || paths.length === 0) return "Done.";
  return { calls: paths.map((path) => ({ name: "write", args: { path, content: "Hello\n" } })) };
}
