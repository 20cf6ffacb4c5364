import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Overview(): ReactNode {
  return <Page title="Overview"></Page>;
}
