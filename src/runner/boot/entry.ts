// The file that Node starts for a runner.
import { loadChunks, type Manifest } from "./chunks.js";

declare const MANIFEST: Manifest;

const { exports, saveCode } = loadChunks(__dirname, MANIFEST);
(exports as typeof import("../main.js")).main(saveCode);
