/** Prose around a call may lead up to it, as in "Let me look at the file first:". A summary is longer, or goes on after. */
const MAX_LEAD_IN = 400;
const MAX_TRAILER = 80;
const MAX_CANDIDATES = 20;
const MAX_MARKED = 200_000;
const MARKUP = /(?<!`)<(tool_call|tool_use|function|function_calls?|invoke)\b/;

const REPORTS_WORK =
  /\b(done|finished|completed?|implemented|added|fixed|created|updated|wrote|written|documented|ran|used|called|example|e\.g|such as|looks? like)\b/i;
const ANNOUNCES_WORK = /\b(let me|let's|i'll|i will|i need to|i am going to|i'm going to|next,)/i;
const ARGUMENTS_KEY =
  /["'](arguments|args|parameters|params|input|tool_input|action_input|path|command|pattern)["']\s*:/;

/** Fenced blocks, call markup with or without its end, bare JSON, and `name(...)` or `<name>` at the start of a line. */
const CANDIDATE =
  /```[\s\S]*?(?:```|$(?![\s\S]))|(?<!`)(?:<\|?(?:tool|function|invoke)|\[TOOL_(?:CALLS?|REQUEST)\])(?:[\s\S]*(?:<\/[\w:]+>|\[END_TOOL_REQUEST\])|[\s\S]*)|(?<!`)\[?\{\s*["'](?:[\s\S]*\}\]?|[\s\S]*)|^<\w+[ >][\s\S]*>|^[\w.]+\([\s\S]*\)/gm;

/** The tool that `text` tries to call, if a call written out as text is the substance of the reply. */
export function toolCalledInText(text: string, tools: readonly string[]): string | undefined {
  if (tools.length === 0) return undefined;
  const marked = markedCall(text);
  if (marked) return marked;
  const found: { tool: string; start: number; end: number }[] = [];
  let tried = 0;
  for (const match of text.matchAll(CANDIDATE)) {
    if (++tried > MAX_CANDIDATES) break;
    const tool = toolNamedIn(match[0], tools.join("|"));
    if (tool) found.push({ tool, start: match.index, end: match.index + match[0].length });
  }
  const [first] = found;
  if (!first) return undefined;
  const leadIn = text.slice(0, first.start).trim();
  const trailer = text.slice(found.at(-1)?.end).trim();
  if (trailer.length > MAX_TRAILER) return undefined;
  if (ANNOUNCES_WORK.test(leadIn.slice(-MAX_TRAILER * 2))) return first.tool;
  return leadIn.length <= MAX_LEAD_IN && !REPORTS_WORK.test(leadIn) ? first.tool : undefined;
}

function toolNamedIn(candidate: string, names: string): string | undefined {
  const body = candidate.replace(/^```[\w-]*\s*/, "");
  const name = `(?:functions\\.|default_api\\.)?(${names})`;
  const asJson = new RegExp(`["'](?:name|tool|tool_name|function|action)["']\\s*:\\s*["']${name}["']`).exec(body);
  if (asJson && (ARGUMENTS_KEY.test(body) || body.startsWith("<"))) return asJson[1];
  const shapes = [
    `<(?:function|invoke|tool|tool_call|tool_use)(?:=|\\s+name=)["']?${name}\\b`,
    `<(?:tool_name|name|tool_call)>\\s*${name}\\b`,
    `^\\[TOOL_CALLS?\\]\\s*${name}\\b`,
    `^<${name}[\\s>]`,
    `^\\{\\s*["']${name}["']\\s*:\\s*\\{`,
    `^(?:print\\()?${name}\\(\\s*(?:\\{|\\w+\\s*[=:])`,
  ];
  return shapes.map((shape) => new RegExp(shape).exec(body)?.[1]).find(Boolean);
}

/** Call markup that ends a reply, outside code, is a call whatever leads up to it and whichever tool it names. */
function markedCall(text: string): string | undefined {
  const end = text.trimEnd().slice(-MAX_MARKED);
  const start = /<\/(tool_call|tool_use|function|function_calls?|invoke)>$/.test(end) ? end.search(MARKUP) : -1;
  if (start < 0) return undefined;
  return /(?:name["']?\s*[:=>]|function=)\s*["']?([\w.-]{1,64})/.exec(end.slice(start))?.[1];
}
