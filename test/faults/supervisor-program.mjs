// Supervises the project in the working directory through the built library, and prints each log event.
import { createOrchestrator } from "../../dist/index.js";

const polpo = await createOrchestrator({ dir: "." });
polpo.on("log", ({ message }) => console.log(message));
process.on("SIGTERM", () => polpo.stop().then(() => process.exit(0)));
await polpo.start();
console.log("Supervising.");
