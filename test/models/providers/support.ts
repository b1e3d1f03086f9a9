export const LOCAL = 'qwen3:8b';
export const LOCAL_PRICES = { [LOCAL]: { input: 2, output: 10, cacheRead: 0.2 } };

/** The run options that choose each provider. */
export const CHOICES = {
  anthropic: {},
  openai: { provider: 'openai' },
  'openai-compatible': { provider: 'openai-compatible', model: LOCAL, contextWindow: 200_000, prices: LOCAL_PRICES },
};

/** A `startAgent` whose runs use this provider, and whose script is reached through no other. */
export function agentsOn(startAgent, provider, usualServer = {}) {
  return async (script, { server, ...options } = {}) => {
    const guarded = (turn) => {
      if (turn.provider !== provider) throw new Error(`${turn.provider} was called`);
      return Array.isArray(script) ? script[turn.index] : script(turn);
    };
    const agent = await startAgent(guarded, {
      server: { models: LOCAL_PRICES, ...usualServer, ...server },
      ...options,
    });
    const start = (runOptions = {}) => agent.start({ ...CHOICES[provider], ...runOptions });
    return { ...agent, start, ask: async (runOptions) => (await start(runOptions)).result() };
  };
}
