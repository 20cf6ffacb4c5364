import * as z from "zod";
import { PolpoError } from "../../lib/errors.js";
import type { Env } from "./model.js";
import { secretValues } from "./secrets.js";

const MAX_SERVERS = 20;
/** The escape `$${`, then `${NAME}` or `${NAME:-default}`, then the start of any other form. */
const REFERENCE = /\$\$\{|\$\{(?<name>[A-Za-z_]\w*)(?::-(?<fallback>(?:(?!\$\{)[^}])*))?\}|\$\{/g;
const UNKNOWN_FORM =
  'has a "${" that starts neither ${NAME} nor ${NAME:-default}. Write one of those, or "$${" to pass "${" on as it is.';
const CREDENTIAL_NAME = /key|token|secret|password|authorization|cookie/i;

const text = z.string().max(10_000);

/** Without "__", so that a tool's full name has one reading. */
const serverName = z
  .string()
  .max(32)
  .regex(
    /^[A-Za-z\d]+([_-][A-Za-z\d]+)*$/,
    'cannot be part of a tool\'s name. Use letters and digits, with single "-" or "_" between.',
  );

const serverSchema = z
  .object({
    type: z
      .enum(["stdio", "http", "streamable-http"])
      .optional()
      .describe("The transport. Default: what `command` or `url` implies."),
    command: text.min(1).optional().describe("The program to start. No shell reads it."),
    args: z.array(text).max(1000).optional().describe("The program's arguments."),
    env: z
      .record(z.string().regex(/^[A-Za-z_]\w*$/, "is not a variable's name."), text)
      .optional()
      .describe("Environment variables for the program, by name."),
    cwd: text.optional().describe("Where it starts. Default: the task's folder."),
    url: text
      .regex(/^(https?:\/\/|\$\{)/, "must start with http:// or https://.")
      .optional()
      .describe("A streamable HTTP endpoint, instead of `command`."),
    headers: z
      .record(z.string().regex(/^[\w-]+$/, "is not a header's name."), text)
      .optional()
      .describe("HTTP headers to send, by name."),
    timeoutMs: z
      .int()
      .min(1)
      .max(1_800_000)
      .optional()
      .describe("How long its start, and each call, may take. Default: 120000."),
  })
  .superRefine((server, context) => {
    const problem = (message: string, ...path: string[]) => context.addIssue({ code: "custom", path, message });
    const isLocal = server.command !== undefined;
    if (isLocal === (server.url !== undefined)) return problem('needs either "command" or "url". Give one.');
    const misplaced = (isLocal ? (["headers"] as const) : (["args", "env", "cwd"] as const)).filter(
      (key) => server[key],
    );
    const isOtherType = server.type !== undefined && isLocal !== (server.type === "stdio");
    for (const key of [...misplaced, ...(isOtherType ? ["type"] : [])]) {
      problem(`does not go with "${isLocal ? "command" : "url"}". Remove it.`, key);
    }
  });

export const mcpServersSchema = z
  .record(serverName, serverSchema)
  .refine((servers) => Object.keys(servers).length <= MAX_SERVERS, `has more than ${MAX_SERVERS} servers. Use fewer.`);

type McpServers = z.infer<typeof mcpServersSchema>;

/** Fills in the variables of a server's text. As in a shell, an empty one counts as unset. `owner` is named in errors. */
export function fillVariables(text: string, owner: string, env: Env): string {
  return text.replace(REFERENCE, (whole, name?: string, fallback?: string) => {
    if (whole === "$${") return "${";
    if (name === undefined) throw new PolpoError("invalid_config", `${owner} ${UNKNOWN_FORM}`);
    const value = (Object.hasOwn(env, name) && env[name]?.trim()) || fallback;
    if (value !== undefined) return value;
    throw new PolpoError("invalid_config", `${owner} needs the environment variable ${name}. Set ${name}.`);
  });
}

/** The texts that `fillVariables` would refuse anywhere. The schema leaves them alone, since it reads stored missions too. */
export function unknownForms(servers: McpServers | undefined): { path: PropertyKey[]; message: string }[] {
  return textsIn(servers ?? {}, [])
    .filter(({ text }) => [...text.matchAll(REFERENCE)].some(([whole]) => whole === "${"))
    .map(({ path }) => ({ path, message: UNKNOWN_FORM }));
}

/** For redaction: the variables that these servers read, and credentials that are written out. */
export function mcpSecrets(servers: McpServers | undefined, env: Env): string[] {
  const filled = (text: string) =>
    text.replace(REFERENCE, (whole, name?: string, fallback = "") => (name ? env[name] || fallback : whole.slice(-2)));
  return Object.values(servers ?? {}).flatMap((server) => {
    const credentials = Object.entries({ ...server.env, ...server.headers })
      .filter(([name]) => CREDENTIAL_NAME.test(name))
      .flatMap(([name, value]) => secretValues({ [name]: filled(value).replace(/^(Bearer|Basic) /i, "") }, [name]));
    const references = textsIn(server, []).flatMap(({ text }) => [...text.matchAll(REFERENCE)]);
    const names = references.flatMap(({ groups }) => groups?.name ?? []);
    return [...secretValues(env, names), ...credentials];
  });
}

function textsIn(value: unknown, path: PropertyKey[]): { text: string; path: PropertyKey[] }[] {
  if (typeof value === "string") return [{ text: value, path }];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value ?? {});
  return entries.flatMap(([key, inner]) => textsIn(inner, [...path, key]));
}
