/** One thing that `polpo doctor` found. A check may give several, and the list of checks may grow. */
export interface Finding {
  check: string;
  status: "ok" | "warn" | "fail";
  message: string;
  /** What to do about it. Every warning and failure has one. */
  fix?: string;
}

export interface Diagnosis {
  /** Whether nothing failed. Warnings do not count. */
  ok: boolean;
  findings: Finding[];
}
