import { type CommandSpec, EXIT } from "../command.js";
import { watchSignals } from "../run/signals.js";

export const mcpCommands: CommandSpec[] = [
  {
    name: "mcp",
    summary: "Serve the operations to a coding assistant over MCP's stdio transport",
    example: "mcp --dir ~/my-project",
    options: { "--all-tools": "list every operation as a tool (default: a core set; the rest stay callable)" },
    async run(context, { allTools }) {
      // Standard output carries the protocol alone, even for an error under --json.
      context.output.json = false;
      const [{ serveMcp }, polpo] = await Promise.all([import("../../mcp/server.js"), context.polpo()]);
      const { stopping, release } = watchSignals();
      const warn = (message: string) => context.output.warn([message]);
      await serveMcp(polpo, {
        supervises: !context.remote,
        allTools: Boolean(allTools),
        signal: stopping,
        warn,
      }).finally(release);
      return EXIT.ok;
    },
  },
];
