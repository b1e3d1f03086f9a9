// The config module of the measured worker. It calls the file tools there, for its parent, and times each call.
import { openFileTools } from '../../dist/tools/files/index.js';
import { Root } from '../../dist/tools/files/root.js';

const { tools } = openFileTools(new Root('.', false));
const context = { signal: new AbortController().signal, maxChars: 7920, progress() {} };

process.on('message', async ({ tool, args }) => {
  const started = performance.now();
  const output = await tools.find(({ name }) => name === tool).call(args, context);
  process.send({ ...output, ms: performance.now() - started });
});
process.on('disconnect', () => process.exit());

export default [];
