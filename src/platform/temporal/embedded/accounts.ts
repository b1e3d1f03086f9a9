// The other people who can use this machine.
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { readSetting } from '../../environment.js';

const LOGIN_TRACE = /^\.(\w+_history|ssh|Xauthority|vscode-server)$/;
const WINDOWS_QUERY =
  '$me = [Security.Principal.WindowsIdentity]::GetCurrent().User.Value; Get-CimInstance Win32_UserProfile | ' +
  "Where-Object { $_.SID -match '^S-1-(5-21|12-1)-' -and $_.SID -ne $me } | ForEach-Object { Split-Path -Leaf $_.LocalPath }";

/** The names of their accounts. */
export async function otherPeople(env: NodeJS.ProcessEnv): Promise<string[]> {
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
