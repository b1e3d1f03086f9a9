// npm's `prepare` step. For a global install from a git URL, npm runs it without installing what the build needs.
import { existsSync } from 'node:fs';

if (!existsSync('node_modules')) {
  console.error(
    'dogged cannot be built, because npm has not installed its dependencies. It never does for `npm install -g GIT_URL`.\n' +
      'In a clone, run `npm ci`, and then `npm link` to put the command on your PATH.',
  );
  process.exit(1);
}
await import('./build.js');
