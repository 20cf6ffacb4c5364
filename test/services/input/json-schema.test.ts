import { expect, test } from "vitest";
import { jsonSchemas } from "../../../src/services/input/json-schema.js";

test("a mission file needs only its tasks", () => {
  expect(jsonSchemas().mission).toMatchObject({ required: ["tasks"] });
});
