import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function MissionPage({ id }: { id: string }): ReactNode {
  return <Page title="MissionPage">{id}</Page>;
}
