import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import {
  type AuthOptions,
  type AuthProvider,
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { doggedHome } from '../../platform/home.js';
import { proxyFetch } from '../../platform/network/fetch.js';
import type { HttpServer } from './config.js';

interface Credentials {
  redirectUrl?: string;
  discovery?: OAuthDiscoveryState;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

/** The file's name is one that the file tools withhold, in case the home is under the root. */
export function credentialsPath({ url, oauth }: HttpServer): string {
  const digest = hash('sha256', JSON.stringify([url, oauth?.clientId, oauth?.scope]));
  const host = new URL(url).hostname.replace(/[^\w.-]/g, '');
  return join(doggedHome(), 'mcp', `${host}-${digest.slice(0, 16)}`, 'credentials.json');
}

/** A missing or damaged file means another sign-in. */
function readCredentials(path: string): Promise<Credentials> {
  return readFile(path, 'utf8')
    .then((text) => Object(JSON.parse(text)))
    .catch(() => ({}));
}

async function writeCredentials(path: string, credentials: Credentials): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const partial = `${path}.${randomUUID()}.key`;
  await writeFile(partial, JSON.stringify(credentials), { mode: 0o600 });
  await rename(partial, path);
}

const SIGN_IN_MINUTES = 5;
const REQUEST_MS = 30_000;

/** Listens on this machine for the end of one sign-in. A request without its `state` changes nothing. */
async function listenForCallback(state: string, port = 0) {
  const server = createServer((request, response) => {
    const parameters = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
    const isOurs = parameters.get('state') === state;
    const outcome = parameters.has('code')
      ? 'You can close this tab, and go back to dogged.'
      : 'The sign-in was refused.';
    response
      .writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' })
      .end(isOurs ? outcome : 'This is not the sign-in that dogged waits for.', () => {
        if (isOurs) server.emit('callback', parameters);
      });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    /** What the browser brings back. */
    wait: async (signal: AbortSignal): Promise<URLSearchParams> => (await once(server, 'callback', { signal }))[0],
    close: () => server.close().closeAllConnections(),
  };
}

export class SignInNeeded extends Error {
  constructor() {
    super('HTTP 401: it needs a sign-in, which a worker asks for when it starts');
  }
}

/** The state of one exchange with the authorization server. */
interface Flow extends Credentials {
  state?: string;
  verifier?: string;
  authorizationUrl?: URL;
}

/** The user's OAuth sign-in to one server. The tokens are on disk, where all workers of one home share them. */
export class Account implements AuthProvider {
  /** Every secret that this process has held, to be kept out of results and errors. */
  readonly secrets = new Set<string>();
  readonly #server: HttpServer;
  readonly #path: string;
  #challenge: Pick<AuthOptions, 'resourceMetadataUrl' | 'scope'> = {};
  #refreshing?: Promise<void>;
  #sent?: string;

  constructor(server: HttpServer) {
    this.#server = server;
    this.#path = credentialsPath(server);
    if (server.oauth?.clientSecret) this.secrets.add(server.oauth.clientSecret);
  }

  async token(): Promise<string | undefined> {
    this.#sent = (await this.#read()).tokens?.access_token;
    return this.#sent;
  }

  /** Calls share one refresh, as a refresh token may be good for one use only. */
  onUnauthorized({ response }: { response: Response }): Promise<void> {
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
    this.#challenge = { resourceMetadataUrl, scope };
    this.#refreshing ??= this.#refresh(this.#sent).finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  /** Has the user approve in a browser. `show` is given the address to open. */
  async signIn(show: (url: string) => void, signal: AbortSignal): Promise<void> {
    const state = randomUUID();
    const callback = await listenForCallback(state, this.#server.oauth?.callbackPort);
    const deadline = AbortSignal.timeout(SIGN_IN_MINUTES * 60_000);
    try {
      const flow: Flow = { state, redirectUrl: callback.url };
      await this.#authorize(flow);
      if (!/^https?:$/.test(flow.authorizationUrl?.protocol ?? '')) throw new Error('it gave no web address for it');
      show(String(flow.authorizationUrl));
      const answer = await callback.wait(AbortSignal.any([signal, deadline])).catch((error) => {
        throw deadline.aborted ? new Error(`nobody signed in within ${SIGN_IN_MINUTES} minutes`) : error;
      });
      const authorizationCode = answer.get('code');
      if (!authorizationCode) throw new Error(`it was refused (${answer.get('error') ?? 'no reason given'})`);
      this.secrets.add(authorizationCode);
      await this.#authorize(flow, { authorizationCode, iss: answer.get('iss') ?? undefined });
    } finally {
      callback.close();
    }
  }

  async #read(): Promise<Credentials> {
    const credentials = await readCredentials(this.#path);
    const { tokens, client } = credentials;
    for (const secret of [tokens?.access_token, tokens?.refresh_token, client?.client_secret]) {
      if (secret) this.secrets.add(secret);
    }
    return credentials;
  }

  async #refresh(refused: string | undefined): Promise<void> {
    const stored = await this.#read();
    const { access_token, refresh_token } = stored.tokens ?? {};
    // Another worker may get there first, before this refresh or during it.
    if (refresh_token && access_token === refused && (await this.#authorize(stored)) === 'AUTHORIZED') return;
    const latest = (await this.#read()).tokens?.access_token;
    if (!latest || latest === refused) throw new SignInNeeded();
  }

  #authorize(flow: Flow, options: Partial<AuthOptions> = {}) {
    return auth(this.#provider(flow), {
      serverUrl: this.#server.url,
      resourceMetadataUrl: this.#challenge.resourceMetadataUrl,
      scope: this.#server.oauth?.scope ?? this.#challenge.scope,
      // Not the transport's, which would send the server's own headers to the authorization server.
      fetchFn: (url, init) => proxyFetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) }),
      ...options,
    });
  }

  #provider(flow: Flow): OAuthClientProvider {
    const { clientId, clientSecret } = this.#server.oauth ?? {};
    const keep = (facts: Flow) => void Object.assign(flow, facts);
    const registered = () => ({ ...flow.client, client_id: clientId ?? '', client_secret: clientSecret });
    return {
      sdkLogger: {},
      redirectUrl: flow.redirectUrl,
      clientMetadata: {
        client_name: 'dogged',
        redirect_uris: [flow.redirectUrl ?? ''],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: 'none',
      },
      state: () => flow.state ?? '',
      clientInformation: () => (clientId ? registered() : flow.client),
      saveClientInformation: (client) => keep({ client }),
      discoveryState: () => flow.discovery,
      saveDiscoveryState: (discovery) => keep({ discovery }),
      codeVerifier: () => flow.verifier ?? '',
      saveCodeVerifier: (verifier) => keep({ verifier }),
      redirectToAuthorization: (authorizationUrl) => keep({ authorizationUrl }),
      tokens: () => flow.tokens,
      saveTokens: (tokens) => {
        const { redirectUrl, discovery, client } = flow;
        return writeCredentials(this.#path, { redirectUrl, discovery, client, tokens });
      },
      // Not on disk, where another worker may just have put good ones.
      invalidateCredentials: () => keep({ tokens: undefined }),
    };
  }
}
