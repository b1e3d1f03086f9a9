// The browser has no network. Each request of its page is made here instead, by the rules of any other fetch.
import pLimit from 'p-limit';
import type { Browser, BrowserContext, WebSocketRoute } from 'playwright-core';
import { type Dispatcher, fetch, WebSocket } from 'undici';
import { proxyFor } from '../../../platform/network/proxy.js';
import { ToolError } from '../../../schema/errors.js';
import { oneLine, plural } from '../../../workflows/rules/text.js';
import { networkFailure, openDispatcher, readBody, USER_AGENT } from '../download.js';
import { admitForPage, type Policy } from '../policy.js';

/** No name resolves, not even an address or the proxy's, and the only UDP that is allowed is through that proxy. */
export const NO_NETWORK = [
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--proxy-server=http://nowhere.invalid',
  '--proxy-bypass-list=<-loopback>',
  '--disable-quic',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
];

const MAX_REQUESTS = 1_000;
const MAX_TOTAL_MB = 100;
const AT_ONCE = 16;
/** Many pages ask for their data by POST. */
const METHODS = ['GET', 'HEAD', 'OPTIONS', 'POST'];
/** These put no text on a page. */
const UNWANTED = ['Image', 'Media', 'Font', 'Ping', 'Prefetch', 'Manifest', 'TextTrack', 'CSPViolationReport'];
/** Headers that describe one connection, or the body as it travelled. */
const OF_TRANSPORT = /^(host|connection|keep-alive|upgrade|expect|(content|transfer|accept)-(length|encoding))$/i;
/** It leaves out pop-ups, dialogs and downloads. */
const SANDBOX = { name: 'content-security-policy', value: 'sandbox allow-scripts allow-same-origin allow-forms' };

interface PageRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  postDataEntries?: { bytes?: string }[];
}

export class Requests {
  /** How many are not yet answered. */
  open = 0;
  /** Why each failed, by its address. */
  readonly failures = new Map<string, string>();
  #count = 0;
  #bytes = 0;
  readonly #inTurn = pLimit(AT_ONCE);

  constructor(
    private readonly policy: Policy,
    /** The address of the page that is being shown. */
    private readonly page: () => URL,
    /** Resolves once the worker has agreed. */
    private readonly announce: (url: URL) => Promise<void>,
  ) {}

  /** Playwright's own routes see neither redirects nor every kind of worker. The browser as a whole does. */
  async serve(browser: Browser, context: BrowserContext): Promise<void> {
    const session = await browser.newBrowserCDPSession();
    session.on('Fetch.requestPaused', async ({ requestId, request, resourceType }) => {
      const isIcon = resourceType === 'Other' && request.headers.Accept?.startsWith('image/');
      const answer = isIcon || UNWANTED.includes(resourceType) ? undefined : await this.#answer(request);
      const refuse = () => session.send('Fetch.failRequest', { requestId, errorReason: 'BlockedByClient' });
      // The page may have given the request up.
      await (answer ? session.send('Fetch.fulfillRequest', { requestId, ...answer }).catch(refuse) : refuse()).catch(
        () => {},
      );
    });
    await session.send('Fetch.enable');
    await context.routeWebSocket(/./, (socket) => this.#relay(socket));
  }

  async #connect(url: URL): Promise<Dispatcher> {
    if (++this.#count > MAX_REQUESTS) throw new ToolError(`the page made over ${plural(MAX_REQUESTS, 'request')}`);
    this.#receive(0);
    const check = admitForPage(this.policy, this.page(), url);
    await this.announce(url);
    return openDispatcher(url, proxyFor(url), check);
  }

  #receive(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > MAX_TOTAL_MB * 1e6) throw new ToolError(`the page loaded over ${MAX_TOTAL_MB} MB`);
  }

  #fail(url: URL, error: unknown): undefined {
    this.failures.set(
      url.href,
      (error instanceof ToolError ? error : networkFailure(url, proxyFor(url), error)).message,
    );
  }

  async #answer(request: PageRequest) {
    const url = new URL(request.url);
    this.open++;
    const answer = await this.#inTurn(() => this.#fetch(url, request)).catch((error) => this.#fail(url, error));
    this.open--;
    return answer;
  }

  async #fetch(url: URL, { method, headers: asked, postDataEntries }: PageRequest) {
    if (!METHODS.includes(method)) throw new ToolError(`a page may not send ${oneLine(method, 20)} requests`);
    const dispatcher = await this.#connect(url);
    try {
      const headers = Object.entries(asked).filter(([name]) => !OF_TRANSPORT.test(name));
      const sent =
        postDataEntries && Buffer.concat(postDataEntries.map(({ bytes = '' }) => Buffer.from(bytes, 'base64')));
      const response = await fetch(url, { dispatcher, method, headers, body: sent, redirect: 'manual' });
      const body = await readBody(response);
      this.#receive(body.length);
      if (response.status >= 400) this.failures.set(url.href, `HTTP ${response.status} from ${oneLine(url.href, 200)}`);
      const given = [...response.headers].flatMap(([name, value]) => (OF_TRANSPORT.test(name) ? [] : { name, value }));
      return {
        responseCode: response.status,
        responsePhrase: response.statusText || 'OK',
        responseHeaders: [...given, SANDBOX],
        body: body.toString('base64'),
      };
    } finally {
      await dispatcher.destroy();
    }
  }

  async #relay(page: WebSocketRoute): Promise<void> {
    const url = new URL(page.url().replace(/^ws/, 'http'));
    const headers = { origin: this.page().origin, 'user-agent': USER_AGENT };
    this.open++;
    try {
      const server = new WebSocket(url, { dispatcher: await this.#connect(url), protocols: page.protocols(), headers });
      server.binaryType = 'arraybuffer';
      server.onclose = () => page.close();
      server.onmessage = ({ data }) => {
        this.#bytes += Buffer.byteLength(data);
        if (this.#bytes > MAX_TOTAL_MB * 1e6) server.close();
        else page.send(typeof data === 'string' ? data : Buffer.from(data));
      };
      await new Promise((opened, failed) => Object.assign(server, { onopen: opened, onerror: failed }));
      page.onMessage((message) => server.send(message));
      page.onClose(() => server.close());
    } catch (error) {
      this.#fail(url, error);
      await page.close();
    }
    this.open--;
  }
}
