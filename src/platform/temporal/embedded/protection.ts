// How the embedded server is kept from other accounts. It has no authentication, and opens seven ports.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { DoggedError } from '../../../schema/errors.js';
import { oneLine, printable } from '../../../workflows/rules/text.js';
import { essentials, readSwitch } from '../../environment.js';
import { otherPeople } from './accounts.js';
import { findOnPath } from './binary.js';
import { canFindOwners } from './owners.js';

export const GATE = fileURLToPath(new URL('../../../../dist/platform/temporal/embedded/gate.js', import.meta.url));
const TRUST = 'DOGGED_TRUST_LOCAL_USERS';

/** A new namespace's loopback is down. Systems that have no `ip` have Perl, and 0x8914 is SIOCSIFFLAGS. */
const RAISE_LOOPBACK = `(PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH; ip link set lo up 2>/dev/null ||
  perl -e 'socket(S, 2, 2, 0) && ioctl(S, 0x8914, $up = pack("a16 s x22", "lo", 1)) or exit 1') && exec "$@"`;

/** Commands that run another in a network namespace of its own. The last is for root, where user namespaces are off. */
const ISOLATORS = [
  ['unshare', '-Urn', '/bin/sh', '-c', RAISE_LOOPBACK, 'sh'],
  ['bwrap', '--dev-bind', '/', '/', '--unshare-net', '--'],
  ['unshare', '-n', '/bin/sh', '-c', RAISE_LOOPBACK, 'sh'],
];

export interface Protection {
  /** Absent where the system allows no namespace. */
  isolator?: string[];
  findsOwners: boolean;
}

/** The best that this system allows. Refuses if that would let another person in. */
export async function chooseProtection(env: NodeJS.ProcessEnv): Promise<Protection> {
  const findsOwners = await canFindOwners();
  const isolator = findsOwners ? await findIsolator(env) : undefined;
  if (!isolator && !readSwitch(env, TRUST)) {
    const people = await otherPeople(env).catch(() => ['they could not be listed']);
    if (people.length > 0) throw new DoggedError('usage', describeExposure(people));
  }
  return { isolator, findsOwners };
}

/** A finding for `doctor`. */
export async function checkProtection(
  isolated: boolean,
  env = process.env,
): Promise<{ status: 'ok' | 'warn' | 'fail'; detail: string }> {
  if (isolated) {
    const detail = 'The server is in a network namespace of its own, and answers only your account, never a web page.';
    return { status: 'ok', detail };
  }
  const people = await otherPeople(env);
  const open = 'This system allows no network namespace. Web pages are kept out, but programs on this machine are not';
  if (people.length === 0) return { status: 'ok', detail: `${open}. No other person has an account here.` };
  if (!readSwitch(env, TRUST))
    return { status: 'fail', detail: `${describeExposure(people)} \`dogged down\` stops it.` };
  return { status: 'warn', detail: `${open}, and ${TRUST} lets in other accounts (${listed(people)}).` };
}

async function findIsolator(env: NodeJS.ProcessEnv): Promise<string[] | undefined> {
  for (const [name = '', ...args] of ISOLATORS) {
    const [program] = findOnPath(name, env);
    if (!program) continue;
    // In a user namespace, root can no longer read other accounts' folders.
    const trial = [...args, '/bin/sh', '-c', 'test -x "$0" && test -r "$1"', process.execPath, GATE];
    const ran = promisify(execFile)(program, trial, { env: essentials(env), cwd: '/', timeout: 10_000 });
    if (await ran.catch(() => false)) return [program, ...args];
  }
  return undefined;
}

const listed = (people: string[]) => oneLine(printable(people.join(', ')), 100);

function describeExposure(people: string[]): string {
  const allow = process.platform === 'linux' ? 'Allow user namespaces or install bubblewrap, or set' : 'Set';
  return (
    `Other accounts on this machine (${listed(people)}) could read your runs and spend your key through the embedded ` +
    `Temporal server, as this system allows it no network namespace. ${allow} TEMPORAL_ADDRESS to a server of your ` +
    `own, or ${TRUST}=1 if you trust them.`
  );
}
