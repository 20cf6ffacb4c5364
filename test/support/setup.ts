import { removeProviderVariables } from "../../scripts/keyless-env.mjs";

removeProviderVariables();
