import "./markdown.css";
import { type ReactNode, useMemo } from "react";
import { useOnDemand } from "../live/on-demand.js";

/** Some texts take the parser a time that grows with the square of their length. A longer one is shown as it is. */
const MAX_LENGTH = 30_000;
const MAX_INLINE = 2000;

const load = () => import("./render.js");

/** A model's text. HTML in it stays text, a picture becomes a link, and a link leads only to the web or to mail. */
export function Markdown({ text }: { text: string }): ReactNode {
  const renderer = useOnDemand(load);
  const rendered = useMemo(() => (text.length > MAX_LENGTH ? undefined : renderer?.render(text)), [renderer, text]);
  return <div className="markdown">{rendered ?? <p>{text}</p>}</div>;
}

/** Its start as running text, for a summary of one line. */
export function InlineMarkdown({ text }: { text: string }): ReactNode {
  const renderer = useOnDemand(load);
  return useMemo(() => renderer?.render(text.slice(0, MAX_INLINE), true) ?? text, [renderer, text]);
}
