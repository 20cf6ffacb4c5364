import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Chat({ id }: { id?: string }): ReactNode {
  return <Page title="Chat">{id}</Page>;
}
