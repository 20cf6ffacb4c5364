import * as z from "zod";

/** What `schema` takes, as a JSON Schema that is part of another document, and so names no dialect. */
export function inputSchemaOf(schema: z.core.$ZodType): Record<string, unknown> {
  const { $schema: _, ...json } = z.toJSONSchema(schema, { io: "input" });
  return json;
}
