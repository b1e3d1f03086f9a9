import base from '../../jest.config.js';

if (!process.env.LLAMA_SERVER) {
  console.error("Set LLAMA_SERVER to the path of llama.cpp's llama-server. See docs/testing.md.");
  process.exit(1);
}

export default { ...base, rootDir: '../..', testMatch: ['**/*.llama.ts'] };
