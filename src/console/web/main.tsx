import { render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ServerInfo } from '../../schema/api.js';
import { AskPage } from './ask/page.js';
import { RunList, useRunList } from './list/runs.js';
import { RunPage } from './run/page.js';
import type { ApiError } from './shared/api.js';
import { focusPage, Message, needsPerson } from './shared/parts.js';
import { useResource } from './shared/resource.js';
import { ASK_PAGE, Link, useLocation } from './shared/router.js';
import { NewSurvey } from './survey/new.js';

const SERVER_POLL_MS = 5000;

function App() {
  const query = useLocation();
  const id = query.get('run');
  const server = useResource<ServerInfo>('/api/server', { every: () => SERVER_POLL_MS });
  const list = useRunList();
  const runs = list.data?.runs;
  const waiting = runs?.filter(needsPerson).length ?? 0;
  const titled = (title: string) => `${waiting > 0 ? `(${waiting}) ` : ''}${title} · dogged`;
  // A narrow screen shows one pane: the list at home, unless there is nothing in it.
  const pane = id || query.has('ask') || query.has('survey') || list.isEmpty ? 'page' : 'list';

  const arrived = useRef(false);
  useEffect(() => {
    if (arrived.current && id) focusPage();
    arrived.current = true;
  }, [id]);

  if (list.error?.code === 'unauthorized') return <SignIn query={query} />;
  return (
    <div class={`console shows-${pane}`}>
      <a class="skip" href="#page">
        Skip the list of runs
      </a>
      <header class="masthead">
        <Link class="brand" href="/">
          <img src="/icon.svg" alt="" />
          dogged
        </Link>
        <Link class="button to-list" href="/">
          Runs{waiting > 0 && <b class="count">{waiting}</b>}
        </Link>
        <Link class="button" href={ASK_PAGE}>
          New question
        </Link>
      </header>
      <RunList list={list} current={id} />
      <div id="page" tabIndex={-1}>
        {id ? (
          <RunPage
            key={id}
            id={id}
            view={query.get('view')}
            server={server.data}
            listed={runs?.find((run) => run.id === id)}
            titled={titled}
            onChange={list.refresh}
          />
        ) : query.has('survey') ? (
          server.data && <NewSurvey server={server.data} titled={titled} onStart={list.refresh} />
        ) : (
          server.data && (
            <AskPage
              server={server.data}
              asked={query.has('ask')}
              isFirst={list.isEmpty}
              titled={titled}
              onStart={list.refresh}
            />
          )
        )}
      </div>
      <div role="status">{list.error?.isTransient && <Outage error={list.error} />}</div>
    </div>
  );
}

function Outage({ error }: { error: ApiError }) {
  return (
    <p class="outage">
      <b>Reconnecting.</b> <Message text={error.message} /> Your runs are safe, and this page goes on by itself.
    </p>
  );
}

function SignIn({ query }: { query: URLSearchParams }) {
  return (
    <main class="sign-in">
      <h1>Sign in to dogged</h1>
      <p>
        Open the link that <code>dogged serve</code> printed, or paste the token here: it is in that link, or in{' '}
        <code>DOGGED_TOKEN</code>. If you have done so already, the token is wrong or has changed.
      </p>
      <form class="row" action="/">
        {[...query].map(([name, value]) => (
          <input type="hidden" name={name} value={value} />
        ))}
        <label class="field">
          <span>Token</span>
          <input name="token" type="password" required />
        </label>
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}

render(<App />, document.body);
