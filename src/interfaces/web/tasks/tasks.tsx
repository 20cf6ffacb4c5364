import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Tasks(): ReactNode {
  return <Page title="Tasks"></Page>;
}
