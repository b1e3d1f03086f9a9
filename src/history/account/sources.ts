import { posix } from 'node:path';
import { sourcesOf } from '../../core/conversation/conversation.js';
import type { Report, SourceRead, StepCall } from '../../core/run/report.js';
import type { RunState } from '../../core/run/state.js';
import { oneLine } from '../../core/text.js';
import type { Origin, ToolOutput, Unread } from '../../core/tools/output.js';
import { NOT_READY } from '../../core/tools/unread.js';

/** The tools that read one source, and the argument that names it. */
const READERS = new Map([
  ['read_file', 'path'],
  ['web_fetch', 'url'],
]);
const MATCHED_PATH = /^(.+?):\d+:/gm;
/** These give a file's lines in the form of matches. */
const GIT_READERS = ['git_show', 'git_blame'];
const SEARCHES = ['grep', 'search_files'];
/** How git's tools name a commit's message, its list of files and a removed line. None is a file. */
const IN_GIT_ONLY = /(?:^commit |^files of |@)[\da-f]{10}$/;
const REASON_CHARS = 300;

function askedFor({ tool, args }: StepCall): string | undefined {
  const argument = READERS.get(tool);
  const source = argument && Reflect.get(Object(args), argument);
  if (typeof source !== 'string' || !source.trim()) return undefined;
  return argument === 'path' ? posix.normalize(source) : source;
}

function tablesOf({ tool, args }: StepCall): string[] {
  const { tables } = Object(args);
  const paths: unknown[] = tool === 'sql' && Array.isArray(tables) ? tables.map((table) => table?.path) : [];
  return paths.filter((path) => typeof path === 'string').map((path) => posix.normalize(path));
}

function searchesEverything({ tool, args }: StepCall): boolean {
  const { path, glob } = Object(args);
  return SEARCHES.includes(tool) && !glob && posix.resolve('/', String(path ?? '')) === '/';
}

/** What a run read, and what it could not. */
export class SourceTally {
  private readonly read = new Map<string, SourceRead>();
  /** `inPart` is set when the source was opened, and some of it could not be read. */
  private readonly failed = new Map<string, Unread & { inPart?: boolean }>();
  /** The names under which a read succeeded. */
  private readonly opened = new Set<string>();

  /** What a fork, or a run whose early history is gone, had read before its first event. */
  inherit({ conversation }: RunState): void {
    for (const { origin, text } of sourcesOf(conversation)) this.addOrigin(origin, text);
  }

  addOutput(call: StepCall, { origin, text, unread = [] }: ToolOutput): void {
    const asked = askedFor(call);
    const tables = tablesOf(call);
    if (origin) this.addOrigin(origin, text, asked, GIT_READERS.includes(call.tool) ? 'file' : 'match');
    if (asked) this.opened.add(asked);
    for (const source of new Set(tables)) this.add({ kind: 'file', source, calls: 1 });
    if (origin?.kind !== 'file' && origin?.kind !== 'page') {
      const { url } = Object(call.args);
      this.add({ kind: 'tool', source: call.tool, calls: 1, aliases: typeof url === 'string' ? [url] : [] });
    }
    if (searchesEverything(call)) {
      for (const [source, { reason }] of this.failed) if (reason.endsWith(NOT_READY)) this.failed.delete(source);
    }
    for (const item of unread) this.failed.set(item.source, { ...item, inPart: asked !== undefined });
  }

  addFailure(call: StepCall, error: string): void {
    const source = askedFor(call);
    if (!source || this.failed.get(source)?.inPart) return;
    this.failed.set(source, { source, reason: oneLine(error.replace(/^error: /, ''), REASON_CHARS) });
  }

  addSubAgent({ sources = [], unread = [] }: Report): void {
    for (const source of sources) this.add(source);
    const own = new Set(sources.filter(({ kind }) => kind !== 'match').map(({ source }) => source));
    for (const item of unread) this.failed.set(item.source, { ...item, inPart: own.has(item.source) });
  }

  /** A source that failed once and was read another time counts as read. */
  list(): Required<Pick<Report, 'sources' | 'unread'>> {
    const { opened } = this;
    return {
      sources: [...this.read.values()].filter(({ kind, source }) => kind !== 'match' || !opened.has(source)),
      unread: [...this.failed.values()]
        .filter(({ source, inPart }) => inPart || !opened.has(source))
        .map(({ source, reason }) => ({ source, reason })),
    };
  }

  private addOrigin(origin: Origin, text: string, asked?: string, kind: 'file' | 'match' = 'match'): void {
    if (origin.kind === 'file') this.add({ kind: 'file', source: origin.path, calls: 1 });
    if (origin.kind === 'page') {
      this.add({ kind: 'page', source: origin.url, calls: 1, aliases: asked && asked !== origin.url ? [asked] : [] });
    }
    if (origin.kind !== 'matches') return;
    // A path is copied, since a slice would keep the whole result in memory.
    const paths = new Set(Array.from(text.matchAll(MATCHED_PATH), ([, path = '']) => structuredClone(path)));
    for (const source of paths) if (!IN_GIT_ONLY.test(source)) this.add({ kind, source, calls: 1 });
  }

  private add({ kind, source, calls, aliases = [] }: SourceRead): void {
    const key = `${kind} ${source}`;
    const known = this.read.get(key) ?? { kind, source, calls: 0 };
    this.read.set(key, known);
    known.calls += calls;
    for (const alias of aliases) {
      known.aliases ??= [];
      if (!known.aliases.includes(alias)) known.aliases.push(alias);
    }
    if (kind === 'file' || kind === 'page') for (const name of [source, ...aliases]) this.opened.add(name);
  }
}
