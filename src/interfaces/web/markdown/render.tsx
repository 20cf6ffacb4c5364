import { type ReactNode, useMemo } from "react";
import ReactMarkdown, { type Components, type ExtraProps } from "react-markdown";
import remarkGfm from "remark-gfm";
import { useHighlighter } from "./use-highlighter.js";

type Node = NonNullable<ExtraProps["node"]>["children"][number];

const MAX_HIGHLIGHTED = 10_000;
/** Any other address, one within this site too, is shown and not linked. */
const OUTWARD = /^(https?:\/\/|mailto:)/i;
const INLINE = ["code", "strong", "em", "del"];

/** Undefined for a text that is nested deeper than the stack allows. */
export function render(text: string, isInline = false): ReactNode {
  try {
    return ReactMarkdown({
      children: text,
      remarkPlugins: [[remarkGfm, { singleTilde: false }], () => keepNames(text)],
      components: COMPONENTS,
      urlTransform: (url) => url,
      ...(isInline && { allowedElements: INLINE, unwrapDisallowed: true }),
    });
  } catch {
    return undefined;
  }
}

// A model's headings are no part of the page's outline.
const Heading: Components["h1"] = ({ children }) => <p className="markdown-heading">{children}</p>;

const COMPONENTS: Components = {
  ...Object.fromEntries(["h1", "h2", "h3", "h4", "h5", "h6"].map((name) => [name, Heading])),
  a: ({ href, children }) => <Link to={href}>{children}</Link>,
  img: ({ src, alt }) => <Link to={src}>Picture: {alt || "unnamed"}</Link>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  pre: ({ node }) => <Code node={node?.children[0]} />,
};

function Link({ to = "", children }: { to?: string; children: ReactNode }): ReactNode {
  if (!OUTWARD.test(to)) return <span title={to}>{children}</span>;
  return (
    <a href={to} title={to} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

function Code({ node }: { node?: Node }): ReactNode {
  const [first] = node?.type === "element" ? node.children : [];
  const text = first?.type === "text" ? first.value.replace(/\n$/, "") : "";
  const language = node?.type === "element" && /^language-(.+)/.exec(`${node.properties.className}`)?.[1];
  const highlighter = useHighlighter(Boolean(language));
  const tokens = useMemo(
    () =>
      language && text.length <= MAX_HIGHLIGHTED ? highlighter?.highlight(text, language).map(tokenOf) : undefined,
    [highlighter, language, text],
  );
  return <pre>{tokens ?? text}</pre>;
}

function tokenOf(node: Node, key: number): ReactNode {
  if (node.type !== "element") return node.value;
  return (
    <span key={key} className={[node.properties.className].flat().join(" ")}>
      {node.children.map(tokenOf)}
    </span>
  );
}

interface Parsed {
  type: string;
  value?: string;
  children?: Parsed[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

/** In a text about code, `__init__` is a name, and `2*3*4` a product. Link definitions and HTML are shown as written. */
function keepNames(source: string): (node: Parsed) => void {
  return function visit(parent) {
    parent.children = parent.children?.map((node) => {
      const text = { type: "text", value: source.slice(node.position?.start.offset, node.position?.end.offset) };
      if (/^(strong|emphasis)$/.test(node.type) && /^(__\w+__|\*\w\*)$/.test(text.value)) return text;
      const isBlock = node.type === "definition" || (node.type === "html" && parent.type === "root");
      if (isBlock) return { type: "blockquote", data: { hName: "div" }, children: asWritten(node, text) };
      if (node.children) visit(node);
      return node;
    });
  };
}

/** A definition stays beside its text, since links refer to it. */
function asWritten(node: Parsed, text: Parsed): Parsed[] {
  return [{ type: "paragraph", children: [text] }, ...(node.type === "definition" ? [node] : [])];
}
