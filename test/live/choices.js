/** The providers that the environment has settings for. */
export function liveChoices(env = process.env) {
  const has = (name) => Boolean(env[name]?.trim());
  const compatible = { provider: 'openai-compatible', model: env.LIVE_MODEL, contextWindow: 32_768 };
  return [
    ...(has('ANTHROPIC_API_KEY') ? [{ provider: 'anthropic' }] : []),
    ...(has('LIVE_MODEL') ? [compatible] : has('OPENAI_API_KEY') ? [{ provider: 'openai' }] : []),
  ];
}
