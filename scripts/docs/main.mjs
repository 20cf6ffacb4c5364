// `npm run docs`: writes the generated parts of the manual, and the JSON Schemas.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../root.mjs";
import { generatedFiles } from "./generate.mjs";

for (const [path, text] of Object.entries(await generatedFiles())) writeFileSync(join(root, path), text);
