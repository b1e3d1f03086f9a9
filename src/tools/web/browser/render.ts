// Has a page that needs JavaScript shown by the user's browser, which a process of its own drives.
import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import { type Converted, convertBytes } from '../../../documents/index.js';
import type { Problem } from '../../../documents/job.js';
import { untilAborted } from '../../../platform/abort.js';
import { builtFile, Child, Ended, keepingAlive } from '../../../platform/children.js';
import { essentials } from '../../../platform/environment.js';
import { proxyVariables } from '../../../platform/network/proxy.js';
import { findOnPath, isExecutable } from '../../../platform/temporal/embedded/binary.js';
import { DoggedError } from '../../../schema/errors.js';
import type { Policy } from '../policy.js';
import type { Job, Report, Shown } from './driver.js';

/** In order of preference. Ubuntu's `chromium-browser` may be only a stub that asks for a snap. */
const COMMANDS = ['google-chrome', 'google-chrome-stable', 'chromium', 'microsoft-edge', 'chromium-browser'];
const MAC_APPS = ['Google Chrome', 'Chromium', 'Microsoft Edge'];
const WINDOWS_APPS = ['Google/Chrome/Application/chrome.exe', 'Microsoft/Edge/Application/msedge.exe'];

export const NO_BROWSER = 'Chrome, Chromium or Edge, or name one with --browser PATH';

/** The browser that the option stands for, if any. Throws `DoggedError` if it names no program. */
export function findBrowser(chosen: string | undefined, env = process.env): string | undefined {
  if (chosen === 'off') return undefined;
  if (chosen !== undefined) {
    const inBundle = `${chosen}/Contents/MacOS/${/([^/]+)\.app\/?$/.exec(chosen)?.[1]}`;
    const path = [resolve(chosen), resolve(inBundle), ...findOnPath(chosen, env)].find(isExecutable);
    if (path) return path;
    throw new DoggedError('usage', `\`browser\` must be off or a program, and "${chosen}" cannot be run.`);
  }
  const windowsFolders = [env.PROGRAMFILES, env['PROGRAMFILES(X86)'], env.LOCALAPPDATA].flatMap((one) => one ?? []);
  return [
    ...COMMANDS.flatMap((name) => findOnPath(name, env)),
    ...MAC_APPS.flatMap((app) =>
      ['/', homedir()].map((top) => join(top, `Applications/${app}.app/Contents/MacOS`, app)),
    ),
    ...WINDOWS_APPS.flatMap((app) => windowsFolders.map((folder) => join(folder, app))),
  ].find(isExecutable);
}

/** The terms of one fetch. */
export interface Visit {
  policy: Policy;
  /** Is told where a request is about to go. Throws to end the whole fetch. */
  announce(url: URL): void;
  signal: AbortSignal;
}

/** A problem is worded to follow "and". */
export type Renderer = (url: URL, visit: Visit) => Promise<(Converted & { url: string }) | Problem>;

const AT_ONCE = 2;
const HEAP_MB = 1024;
/** The driver keeps to shorter limits. This is for when it cannot. */
const GIVE_UP_SECONDS = 90;
const EXIT_MS = 10_000;

/** What the driver needs to reach the web as the worker does, and no key. Its `folder` is the browser's home. */
function startDriver(folder: string): Child {
  const { NODE_EXTRA_CA_CERTS, NODE_USE_SYSTEM_CA, SSL_CERT_FILE, SSL_CERT_DIR, NODE_OPTIONS = '' } = process.env;
  const trust = { NODE_EXTRA_CA_CERTS, NODE_USE_SYSTEM_CA, SSL_CERT_FILE, SSL_CERT_DIR };
  const trustFlags = `${process.execArgv.join(' ')} ${NODE_OPTIONS}`.match(/--use-\w+-ca\b/g) ?? [];
  const places = { HOME: folder, TMPDIR: folder, TEMP: folder, TMP: folder };
  return Child.process(builtFile('tools/web/browser/driver.js'), [folder], {
    env: { ...essentials(process.env), ...proxyVariables(), ...trust, ...places },
    execArgv: [`--max-old-space-size=${HEAP_MB}`, ...trustFlags],
  });
}

async function drive(job: Job, { announce, signal: cancelled }: Visit): Promise<Shown | Problem> {
  cancelled.throwIfAborted();
  const deadline = AbortSignal.timeout(GIVE_UP_SECONDS * 1000);
  const signal = AbortSignal.any([cancelled, deadline]);
  const folder = await mkdtemp(join(tmpdir(), 'dogged-'));
  const driver = startDriver(folder);
  try {
    let report = await driver.ask<Report>(job, { signal });
    for (; 'reaching' in report; report = await driver.ask<Report>({ order: 'allow' }, { signal })) {
      announce(new URL(report.reaching));
    }
    return report;
  } catch (error) {
    if (error === deadline.reason) return { problem: `the browser did not show it in ${GIVE_UP_SECONDS} seconds` };
    if (error instanceof Ended) return { problem: `the browser stopped (${error.status})` };
    throw error;
  } finally {
    const untilExit = { signal: AbortSignal.timeout(EXIT_MS), isReply: () => false };
    await driver.ask({ order: 'exit' }, untilExit).catch(() => driver.stop());
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Throws `DoggedError` if `chosen` names no program. */
export function openRenderer(chosen: string | undefined): Renderer {
  const named = chosen === undefined ? undefined : findBrowser(chosen);
  const inTurn = pLimit(AT_ONCE);
  return async (url, visit) => {
    if (chosen === 'off') return { problem: 'the worker has --browser off' };
    // Looked for each time, so that installing one needs no restart.
    const program = named ?? findBrowser(undefined);
    if (!program) return { problem: `no browser was found. The user can install ${NO_BROWSER}` };
    visit.announce(url);
    const driving = inTurn(() => keepingAlive(drive({ program, url: url.href, policy: visit.policy }, visit)));
    const shown = await untilAborted(visit.signal, driving);
    if ('problem' in shown) return shown;
    const input = { format: 'html', bytes: Buffer.from(shown.html), url: shown.url, charset: 'utf-8' } as const;
    const { text, regions } = await convertBytes(input, visit.signal);
    return { url: shown.url, regions, text: shown.gap ? `${text}\n\n[not read: ${shown.gap}]` : text };
  };
}
