import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Events(): ReactNode {
  return <Page title="Events"></Page>;
}
