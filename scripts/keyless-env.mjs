const PROVIDER_VARIABLE =
  /(_API_KEY|_TOKEN|_SECRET|_BASE_URL|_API_BASE|_ENDPOINT)$|^(ANTHROPIC|OPENAI|AZURE|AWS|GOOGLE|GCLOUD|GEMINI|CLAUDE|CLOUDFLARE|POLPO)_/;

/** Removes provider keys and base URLs from `env`, so that scripted runs can never reach or bill a real model. */
export function removeProviderVariables(env = process.env) {
  for (const name of Object.keys(env)) if (PROVIDER_VARIABLE.test(name)) delete env[name];
  return env;
}
