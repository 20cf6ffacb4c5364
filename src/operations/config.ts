import * as z from "zod";
import { reconfigure } from "../actors/reconfigure.js";
import { messageOf, PolpoError } from "../domain/errors.js";
import { defineOperation } from "./define.js";

export const configOperations = {
  reload: defineOperation({
    summary: "Have the supervisor read polpo.json again. If the file is broken, it keeps what it has",
    effect: "act",
    forPeople: true,
    input: z.strictObject({}),
    output: z.object({ changed: z.boolean(), warnings: z.array(z.string()) }),
    async handle(core) {
      const { readConfig } = core.ports;
      if (!readConfig) {
        throw new PolpoError(
          "conflict",
          "The supervisor was given its configuration as a value, so there is no file to read.",
        );
      }
      try {
        const { config, warnings } = readConfig();
        const changed = await reconfigure(core, config);
        if (changed) for (const warning of warnings) core.log("warn", warning);
        return { changed, warnings };
      } catch (error) {
        const message = core.redactor.text(`The configuration was not changed. ${messageOf(error)}`);
        core.log("error", message);
        throw new PolpoError("invalid_config", message, { cause: error });
      }
    },
  }),
};
