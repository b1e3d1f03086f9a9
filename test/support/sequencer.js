import { readFileSync } from 'node:fs';
import Sequencer from '@jest/test-sequencer';

const STARTS_PROCESSES = /\b(newUser|withRig|startServer|launchBrowser|describeInBrowser)\b/;
const STARTS_WORKERS = /\b(useAgents|useServers)\b/;

function weightOf({ path }) {
  const code = readFileSync(path, 'utf8');
  return code.length * (STARTS_PROCESSES.test(code) ? 30 : STARTS_WORKERS.test(code) ? 10 : 1);
}

/** Longest first, also on a fresh clone, where Jest has no times and goes by size. Else one file runs on alone. */
export default class extends Sequencer {
  sort(tests) {
    const weights = new Map(tests.map((test) => [test, weightOf(test)]));
    return tests.toSorted((a, b) => weights.get(b) - weights.get(a));
  }
}
