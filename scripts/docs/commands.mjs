import { codeList, prose } from "./markdown.mjs";

/** Every command and option, as Markdown, in the order of `--help`. An option is described where it first appears. */
export function commandReference({ commands, groups, helpPlace }) {
  const inOrder = (parent, names) => names.toSorted((a, b) => helpPlace(parent, a).rank - helpPlace(parent, b).rank);
  const nouns = inOrder("", [...new Set(commands.map(({ name }) => name.split(" ")[0]))]);
  const seen = new Set();
  const sections = nouns.map((noun) => {
    const members = new Map(
      commands.filter(({ name }) => name.split(" ")[0] === noun).map((spec) => [spec.name.split(" ")[1], spec]),
    );
    const entries = inOrder(noun, [...members.keys()]).map((verb) => {
      const spec = members.get(verb);
      return entryOf(spec, { ...spec.options, ...groups[noun]?.options }, seen);
    });
    return `### ${noun}\n\n${entries.join("\n\n")}`;
  });
  return sections.join("\n\n");
}

function entryOf({ name, summary, arguments: operands = {} }, options, seen) {
  const all = Object.entries(options).map(([flags, spec]) => ({ flags, help: spec.help ?? spec }));
  const repeated = all.filter((option) => seen.has(JSON.stringify(option)));
  for (const option of all) seen.add(JSON.stringify(option));
  const also =
    repeated.length > 0 && `It also takes ${codeList(repeated.map(({ flags }) => /--[\w-]+/.exec(flags)[0]))}.`;
  const usage = [name, ...Object.keys(operands)].join(" ");
  const lead = [usage.includes(" ") && `**\`${usage}\`**`, `${prose(summary)}.`, also].filter(Boolean).join(" ");
  const own = all
    .filter((option) => !repeated.includes(option))
    .map(({ flags, help }) => `- \`${flags.replace(" <", "=<")}\`: ${prose(help)}`);
  return [lead, own.join("\n")].filter(Boolean).join("\n\n");
}
