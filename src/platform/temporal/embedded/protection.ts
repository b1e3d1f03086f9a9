// How the embedded server is kept from other accounts. It has no authentication, and opens seven ports.
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { DoggedError } from '../../../schema/errors.js';
import { oneLine, printable } from '../../../workflows/rules/text.js';
import { essentials, readSetting, readSwitch } from '../../environment.js';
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

// The other people who can use this machine.

const LOGIN_TRACE = /^\.(\w+_history|ssh|Xauthority|vscode-server)$/;
const WINDOWS_QUERY =
  '$me = [Security.Principal.WindowsIdentity]::GetCurrent().User.Value; Get-CimInstance Win32_UserProfile | ' +
  "Where-Object { $_.SID -match '^S-1-(5-21|12-1)-' -and $_.SID -ne $me } | ForEach-Object { Split-Path -Leaf $_.LocalPath }";

/** The names of their accounts. */
async function otherPeople(env: NodeJS.ProcessEnv): Promise<string[]> {
  const uid = process.geteuid?.();
  if (uid === undefined) {
    const profiles = await linesFrom('powershell.exe', ['-NoProfile', '-Command', WINDOWS_QUERY]);
    return profiles.filter((name) => !/^defaultuser\d+$/i.test(name));
  }
  if (process.platform !== 'darwin') return otherPeopleIn('/', uid, env);
  const accounts = (await linesFrom('/usr/bin/dscl', ['.', '-list', '/Users', 'UniqueID'])).map((l) => l.split(/\s+/));
  return accounts.flatMap(([name = '', id]) => (Number(id) > 500 && Number(id) !== uid && name[0] !== '_' ? name : []));
}

/**
 * An account with a shell is a person's if it has a password, a session, or traces of one in its home. Only root can
 * see all that. What cannot be seen counts as a person, except in a container or a CI job, whose images come with
 * accounts that nobody uses.
 */
export function otherPeopleIn(root: string, ownUid: number, env: NodeJS.ProcessEnv): string[] {
  const list = (path: string) => unlessHidden(() => readdirSync(join(root, path)));
  const table = (path: string) =>
    unlessHidden(() => readFileSync(join(root, path), 'utf8').split('\n'))?.map((line) => line.split(':'));
  const isImage =
    ['CI', 'TF_BUILD', 'KUBERNETES_SERVICE_HOST', 'container'].some((name) => readSetting(env, name)) ||
    ['.dockerenv', 'run/.containerenv'].some((path) => existsSync(join(root, path)));
  // From 60,000 to 65,535 are `nobody` and the ids that systemd lends to services.
  const isOthers = (uid: number) => uid !== ownUid && uid >= 1000 && (uid < 60_000 || uid > 65_535);
  const [accounts = [], passwords, sessions = []] = [table('etc/passwd'), table('etc/shadow'), list('run/user')];
  const isListed = (uid: string) => accounts.some((account) => account[2] === uid);

  const people = accounts.filter(([name, , uid = '', , , home = '', shell = '']) => {
    if (!isOthers(Number(uid)) || /\/(nologin|false)$/.test(shell)) return false;
    const password = passwords?.find((entry) => entry[0] === name)?.[1];
    const files = list(home);
    if (sessions.includes(uid) || files?.some((file) => LOGIN_TRACE.test(file))) return true;
    if (password !== undefined && !/^[!*]/.test(password)) return true;
    return !isImage && (password === undefined || files === undefined);
  });
  return [
    ...people.map(([name]) => name as string),
    ...sessions.filter((uid) => isOthers(Number(uid)) && !isListed(uid)).map((uid) => `user ${uid}`),
    ...(isImage || isListed(String(ownUid)) ? [] : ['those of the directory that yours comes from']),
  ];
}

/** What does not exist is empty, and what may not be read is unknown. */
function unlessHidden(read: () => string[]): string[] | undefined {
  try {
    return read();
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? [] : undefined;
  }
}

async function linesFrom(program: string, args: string[]): Promise<string[]> {
  const { stdout } = await promisify(execFile)(program, args, { windowsHide: true });
  return stdout.split(/\r?\n/).filter(Boolean);
}
