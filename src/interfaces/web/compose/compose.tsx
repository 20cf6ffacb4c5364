import type { ReactNode } from "react";
import { Page } from "../parts/page.js";

export function Compose(): ReactNode {
  return <Page title="Compose"></Page>;
}
