export const interceptors = () => ({
  inbound: [{ execute: async (input, next) => ({ ...(await next(input)), notices: ['Seen by the interceptor.'] }) }],
});
