// A Jest transform that leaves a module to Node, which loads it once for all test files. Only for libraries that read no
// environment, keep nothing of a test's, and do not mind objects from another realm.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

const OWN_CODE = readFileSync(new URL(import.meta.url), 'utf8');

export default {
  getCacheKey: (code, path) =>
    createHash('sha256')
      .update(OWN_CODE + path + code)
      .digest('hex')
      .slice(0, 32),
  // Jest also transforms what its global set-up loads, which is outside any test file.
  process: (code, path) => ({
    code: `if (globalThis.requireOnce) module.exports = requireOnce(${JSON.stringify(path)}); else (function () { ${code}\n}).call(this);`,
  }),
};
