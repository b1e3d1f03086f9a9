// The entry point of a process that shows one page in a browser of its own. Neither outlives the worker.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { type Browser, chromium, type Page } from 'playwright-core';
import { fromHtml } from '../../../documents/html/index.js';
import { NEEDS_SCRIPTS, SCRIPTS_NOT_RUN, STUB_CHARS } from '../../../documents/html/shell.js';
import type { Problem } from '../../../documents/job.js';
import { essentials } from '../../../platform/environment.js';
import { ToolError } from '../../../schema/errors.js';
import { oneLine, plural } from '../../../workflows/rules/text.js';
import { USER_AGENT } from '../download.js';
import { isWebUrl, type Policy } from '../policy.js';
import { NO_NETWORK, Requests } from './requests.js';

export interface Job {
  program: string;
  url: string;
  policy: Policy;
}

export interface Shown {
  /** Where the page ended up. */
  url: string;
  /** Without its scripts. */
  html: string;
  /** What may be missing. */
  gap?: string;
}

/** The worker answers `reaching` with the order to allow it, or to exit. */
export type Report = { reaching: string } | Shown | Problem;

const MAX_SECONDS = 30;
const MAX_MEMORY_MB = 1_500;
const MAX_HTML_CHARS = 25_000_000;
const LOOK_MS = 250;
/** How long a page must stand still: when it looks finished, and when it may yet be waiting for a timer or a reply. */
const [SETTLED_MS, PATIENCE_MS] = [1_000, 5_000];

/** Runs in the page. Writes out what a reader would see, which includes shadow trees, but no notice that is now hidden. */
const SNAPSHOT = `(() => {
  const blank = document.implementation.createHTMLDocument('');
  const isStale = (node) => node.checkVisibility?.() === false && node.closest('body') &&
    /^.{0,150}(javascript.{0,150}|…|\\.\\.\\.)$|^loading$/is.test(node.textContent.trim()) && node.localName !== 'slot';
  const copy = (node) => {
    if (['script', 'noscript', 'style'].includes(node.localName) || isStale(node)) return '';
    const twin = blank.importNode(node, false);
    const slotted = node.assignedNodes?.() ?? [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes) twin.append(copy(child));
    return twin;
  };
  const root = copy(document.documentElement);
  const asks = [...document.querySelectorAll('noscript')].some((node) => /javascript/i.test(node.textContent));
  return { asks, html: root.outerHTML.slice(0, ${MAX_HTML_CHARS}), size: root.textContent.length };
})()`;

interface Snapshot {
  html: string;
  /** Of its text. */
  size: number;
  /** Whether it has a notice for readers without JavaScript. */
  asks: boolean;
}

/** What processes hold of their own, in kB. On Windows, only the limit on a script's heap applies. */
function memoryUsed(pids: number[]): number[] {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') {
    return execFileSync('/bin/ps', ['-o', 'rss=', '-p', String(pids)], { encoding: 'utf8' })
      .split('\n')
      .map(Number);
  }
  const sizes = (pid: number) => readFileSync(`/proc/${pid}/status`, 'utf8').matchAll(/^Rss(?:Anon|Shmem):\s*(\d+)/gm);
  return pids.flatMap((pid) => [...sizes(pid)].map(([, size]) => Number(size)));
}

async function watchMemory(browser: Browser): Promise<never> {
  const session = await browser.newBrowserCDPSession();
  for (; ; await sleep(LOOK_MS)) {
    const sizes = await session
      .send('SystemInfo.getProcessInfo')
      .then(({ processInfo }) => memoryUsed(processInfo.map(({ id }) => id)))
      // A process has just ended.
      .catch(() => []);
    if (sizes.reduce((sum, size) => sum + size, 0) > MAX_MEMORY_MB * 1000) {
      throw new ToolError(`it took more than the browser's limit of ${MAX_MEMORY_MB} MB of memory`);
    }
  }
}

/** Whether a page has no text yet, has little or some and a place for more, or looks finished. */
function judge(html: string, url: string): 'shell' | 'little' | 'some' | 'done' {
  // Its scripts are put back, in name only.
  const outcome = fromHtml(`${html}<script></script>`, url);
  if ('problem' in outcome) return outcome.problem === NEEDS_SCRIPTS ? 'shell' : 'done';
  if (!outcome.text.endsWith(SCRIPTS_NOT_RUN)) return 'done';
  return outcome.text.length < 2 * STUB_CHARS ? 'little' : 'some';
}

/** Looks at a page until it stands still, or the time is up. */
async function settle(page: Page, requests: Requests) {
  const end = Date.now() + MAX_SECONDS * 1000;
  let last: (Snapshot & { open: number; since: number; state?: ReturnType<typeof judge> }) | undefined;
  for (; Date.now() < end; await sleep(LOOK_MS)) {
    // It fails while the page moves to another address, and hangs while a script is busy.
    const looking = page.evaluate<Snapshot>(SNAPSHOT).catch(() => undefined);
    const now = await Promise.race([looking, sleep(Math.max(0, end - Date.now()), undefined)]);
    if (!now) continue;
    if (now.html.length >= MAX_HTML_CHARS) throw new ToolError(`it grew past ${plural(MAX_HTML_CHARS, 'character')}`);
    const { open } = requests;
    last = now.size === last?.size && open === last.open ? { ...last, ...now } : { ...now, open, since: Date.now() };
    const stillMs = Date.now() - last.since;
    if (stillMs < SETTLED_MS) continue;
    last.state ??= judge(last.html, page.url());
    const isSettled = last.state === 'done' ? !open || stillMs >= PATIENCE_MS : !open && stillMs >= PATIENCE_MS;
    if (isSettled) return { ...last, isFinished: !open };
  }
  if (!last) throw new ToolError(`its scripts were still busy after ${MAX_SECONDS} seconds`);
  return { ...last, state: judge(last.html, page.url()), isFinished: false };
}

const inTurn = pLimit(1);

/** Waits for the worker's answer, since it hears only one report for each. */
const tell = (report: Report) =>
  inTurn(() => {
    process.send?.(report);
    return once(process, 'message');
  });

async function show(browser: Browser, { url, policy }: Job): Promise<Shown> {
  const context = await browser.newContext({ userAgent: USER_AGENT, acceptDownloads: false, serviceWorkers: 'block' });
  // A company's policy can override the flags that confine it.
  await context.addInitScript('delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection');
  const page = await context.newPage();
  let [asked, shown] = [url, new URL(url)];
  page.on('request', (request) => {
    if (request.isNavigationRequest() && request.frame() === page.mainFrame()) asked = request.url();
  });
  page.on('framenavigated', () => {
    shown = new URL(page.url());
  });
  let thrown: string | undefined;
  page.on('pageerror', ({ message }) => {
    thrown ??= oneLine(message, 100);
  });
  const announced = new Map<string, Promise<unknown>>();
  const requests = new Requests(
    policy,
    () => shown,
    async ({ origin }) => {
      if (!announced.has(origin)) announced.set(origin, tell({ reaching: origin }));
      await announced.get(origin);
    },
  );
  await requests.serve(browser, context);
  const crashed = new Promise<never>((_, fail) =>
    page.on('crash', () => fail(new ToolError('it crashed the browser'))),
  );
  await page.goto(url, { waitUntil: 'commit', timeout: MAX_SECONDS * 1000 }).catch(() => {});
  const { html, asks, state, isFinished } = await Promise.race([settle(page, requests), crashed]);

  const lost = requests.failures.get(asked.replace(/#.*/, ''));
  if (lost) throw new ToolError(`the browser could not load it: ${lost}`);
  if ((state === 'shell' && asked.split('#')[0] !== url.split('#')[0]) || !isWebUrl(shown)) {
    throw new ToolError(`in a browser it leads to ${oneLine(asked, 500)}, which shows nothing. Try fetching that`);
  }
  const reasons = [...new Set(requests.failures.values())];
  const gaps = [
    ...(isFinished ? [] : ['the page was still loading']),
    ...(thrown && state !== 'done' ? [`a script failed: ${thrown}`] : []),
    ...(reasons.length
      ? [`${plural(requests.failures.size, 'request')} failed: ${oneLine(reasons.join('; '), 400)}`]
      : []),
  ].join(', and ');
  if (state === 'shell' || (state === 'little' && asks && gaps))
    throw new ToolError(`it shows none in a browser either${gaps && ` (${gaps})`}`);
  return { url: shown.href, html, gap: gaps && `parts of the page may be missing, as ${gaps}` };
}

function launch(program: string): Promise<Browser> {
  return chromium
    .launch({
      executablePath: program,
      args: [
        ...NO_NETWORK,
        '--disable-gpu',
        '--blink-settings=defaultTextEncodingName=utf-8',
        `--js-flags=--max-old-space-size=${MAX_MEMORY_MB}`,
      ],
      // Chromium will not start with its sandbox as root.
      chromiumSandbox: process.getuid?.() !== 0,
      env: essentials(process.env),
      timeout: MAX_SECONDS * 1000,
    })
    .catch(({ message }: Error) => {
      const cause = /sandbox(ing)? failed|No usable sandbox|namespace/i.test(message)
        ? 'this machine does not let it use its sandbox, without which no page is run'
        : oneLine(/\[err\] (.*)/.exec(message)?.[1] ?? 'is it Chrome, Chromium or Edge?', 200);
      throw new ToolError(`the browser ${program} did not start: ${cause}`);
    });
}

async function run(job: Job): Promise<Shown> {
  const browser = await launch(job.program);
  // Playwright's own listener, which kills the browser, comes before this one.
  process.on('exit', removeFolder);
  return Promise.race([show(browser, job), watchMemory(browser)]);
}

function removeFolder(): void {
  rmSync(process.argv[2] ?? '', { recursive: true, force: true, maxRetries: 5 });
}

process.on('disconnect', () => process.exit()).on('exit', removeFolder);
process.on('message', async (message: Job | { order: 'allow' | 'exit' }) => {
  if ('url' in message) await tell(await run(message).catch((error) => ({ problem: oneLine(error.message, 700) })));
  else if (message.order === 'exit') process.exit();
});
