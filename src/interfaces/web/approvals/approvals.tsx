import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Approvals(): ReactNode {
  return <Page title="Approvals"></Page>;
}
