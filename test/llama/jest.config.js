// `LLAMA_SERVER=PATH npm run test:llama` runs each provider against the real server, on a 100 KB model of fixed weights.
// It shows that the protocols and the tools' grammar work, not that a trained model researches well.
import base from '../../jest.config.js';

if (!process.env.LLAMA_SERVER) {
  console.error("Set LLAMA_SERVER to the path of llama.cpp's llama-server, as from conda-forge's llama.cpp.");
  process.exit(1);
}

export default { ...base, rootDir: '../..', testMatch: ['**/*.llama.ts'] };
