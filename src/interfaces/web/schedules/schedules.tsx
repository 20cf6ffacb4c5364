import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Schedules(): ReactNode {
  return <Page title="Schedules"></Page>;
}
