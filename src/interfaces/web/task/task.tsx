import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function TaskPage({ id }: { id: string }): ReactNode {
  return <Page title="TaskPage">{id}</Page>;
}
