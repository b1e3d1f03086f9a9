#!/usr/bin/env node
import { onUncaught, reportFailure } from './failure.js';
import { createProgram } from './program.js';

const streams = [process.stdout, process.stderr];

for (const stream of streams) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    // A reader that has had enough, such as `head`, is no fault. A full disk is.
    if (stream === process.stdout && error.code !== 'EPIPE') process.exitCode = reportFailure(error);
  });
}
onUncaught((error) => process.exit(reportFailure(error)));

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}

await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write('', () => setImmediate(flushed)))));
// A config module may hold connections or timers of its own.
process.exit();
