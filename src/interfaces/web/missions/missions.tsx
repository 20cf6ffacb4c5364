import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Missions(): ReactNode {
  return <Page title="Missions"></Page>;
}
