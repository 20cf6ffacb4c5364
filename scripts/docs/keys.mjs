import { codeList, prose } from "./markdown.mjs";

/**
 * The headings, each with the path of the object that it describes. Wherever else that object appears, it is linked.
 * An object with no heading is listed under the first key that holds it.
 */
const SECTIONS = [
  ["## Top-level keys", "config"],
  ["## Agents", "config.agents"],
  ["### ACP programs", "config.agents.acp"],
  ["### MCP servers", "config.agents.mcpServers"],
  ["## Providers", "config.providers"],
  ["## Settings", "config.settings"],
  ["### Sandbox", "config.settings.sandbox"],
  ["### Budgets", "config.settings.budget"],
  ["### Approval gates", "config.settings.approvalGates"],
  ["### Conditions", "config.settings.approvalGates.when"],
  ["### Escalation", "config.settings.escalationPolicy"],
  ["### Notifications", "config.settings.notifications"],
  ["## Missions", "mission"],
  ["## Tasks", "mission.tasks"],
  ["## Expectations", "mission.tasks.expectations", "mission.expectations"],
];

/** Every key of the two JSON Schemas, as Markdown. It throws on a key that has no description. */
export function keyReference(schemas) {
  const at = (path) => {
    const [file, ...keys] = path.split(".");
    return keys.reduce((schema, key) => objectsIn(schema)[0].properties[key], schemas[file]);
  };
  const links = new Map(
    SECTIONS.flatMap(([heading, ...paths]) => paths.map((path) => [shapeOf(at(path)), linkTo(heading)])),
  );
  return SECTIONS.map(([heading, path]) => `${heading}\n\n${keysOf(at(path), links).join("\n")}`).join("\n\n");
}

/** In a union, each kind's keys stand under its `type`. A key that an earlier kind has is only named. */
function keysOf(schema, links) {
  const objects = objectsIn(schema);
  const seen = new Set();
  return objects.flatMap(({ properties, required = [] }) => {
    const keys = Object.entries(properties);
    const describe = ([name, key]) => keyLines(name, key, required.includes(name), links);
    if (objects.length === 1) return keys.flatMap(describe);
    const [[tag, { const: kind, description }], ...rest] = keys;
    const repeated = rest.filter((key) => seen.has(JSON.stringify(key)));
    for (const key of rest) seen.add(JSON.stringify(key));
    const also = repeated.length > 0 ? ` It also takes ${codeList(repeated.map(([name]) => name))}.` : "";
    const own = rest.filter((key) => !repeated.includes(key)).flatMap(describe);
    return [`- \`${tag}: "${kind}"\`: ${described(kind, description)}${also}`, ...own.map(indent)];
  });
}

function keyLines(name, schema, isRequired, links) {
  const shape = shapeOf(schema);
  const link = links.get(shape);
  const facts = [isRequired && "required", ...limitsOf(schema), defaultOf(schema)].filter(Boolean);
  const label = link ? `[\`${name}\`](${link})` : `\`${name}\``;
  const line = `- ${label}${facts.length > 0 ? ` (${facts.join(", ")})` : ""}: ${described(name, schema.description)}`;
  if (links.has(shape) || objectsIn(schema).length === 0) return [line];
  links.set(shape, undefined);
  return [line, ...keysOf(schema, links).map(indent)];
}

function described(name, description) {
  if (!description) throw new Error(`The key "${name}" has no description. Give its schema one with .describe().`);
  return prose(description);
}

function limitsOf(schema) {
  const { minimum, exclusiveMinimum, maximum, maxItems, maxLength } = schema;
  const values = schema.enum ?? schema.items?.enum;
  if (values) return [values.map((value) => `\`${value}\``).join("/")];
  if (maxItems) return [`list ≤${number(maxItems)}`];
  if (maxLength) return [`text ≤${number(maxLength)}`];
  const least = minimum ?? exclusiveMinimum;
  if (least === undefined) return [];
  return [maximum < Number.MAX_SAFE_INTEGER ? `${number(least)}–${number(maximum)}` : `≥${number(least)}`];
}

function defaultOf({ default: value }) {
  return value !== undefined && value !== "" && typeof value !== "object" && `default \`${value}\``;
}

/** The objects with keys of their own that a value can be or hold: through lists, maps and unions. */
function objectsIn(schema) {
  if (schema.properties) return [schema];
  const inner = schema.anyOf ?? schema.oneOf ?? [schema.items ?? schema.additionalProperties];
  return inner.filter((one) => typeof one === "object").flatMap(objectsIn);
}

/** A mission's `team` is a list of agents or an object around one, so the first object tells what a value is. */
function shapeOf(schema) {
  return JSON.stringify(objectsIn(schema)[0]?.properties);
}

function linkTo(heading) {
  return `#${heading.replace(/^#+ /, "").toLowerCase().replaceAll(" ", "-")}`;
}

function number(value) {
  return value.toLocaleString("en");
}

function indent(line) {
  return `  ${line}`;
}
