import { posix } from 'node:path';
import { upgrade } from '../../../evidence/older-origins.js';
import type { Inheritance, Report, SourceRead, StepCall, Unread } from '../../../schema/report.js';
import type { Origin, ToolOutput } from '../../../schema/tool-output.js';
import { GRID_PATH } from '../../../schema/tool-output.js';
import { readLines, viewOf } from '../../../workflows/rules/calls/origin.js';
import { IGNORED, NOT_READY, unseen } from '../../../workflows/rules/calls/unread.js';
import { sourcesOf } from '../../../workflows/rules/conversation/conversation.js';
import type { RunState, ToolSpec } from '../../../workflows/rules/run/state.js';
import { oneLine } from '../../../workflows/rules/text.js';

// What the calls of earlier releases told only by their tool's name and arguments.

const OLDER_READERS: Pick<ToolSpec, 'name' | 'reads'>[] = [
  { name: 'read_file', reads: 'path' },
  { name: 'web_fetch', reads: 'url' },
];

function upgradeOutput({ tool, args }: StepCall, output: ToolOutput): ToolOutput {
  const { tables, path, glob } = Object(args);
  if (tool === 'sql' && output.origin?.kind !== 'computed' && Array.isArray(tables)) {
    const files = tables
      .filter((table) => typeof table?.path === 'string')
      .map(({ path }) => ({ path: posix.normalize(path) }));
    return { ...output, origin: { kind: 'computed', tool, asked: '', files } };
  }
  const isEverywhere = !glob && posix.resolve('/', String(path ?? '')) === '/';
  return ['grep', 'search_files'].includes(tool) && isEverywhere ? { ...output, searched: '.' } : output;
}

const REASON_CHARS = 300;

/** What a run read, and what it could not. */
export class SourceTally {
  private readonly read = new Map<string, SourceRead>();
  /** `inPart` is set when the source was opened, and some of it could not be read. */
  private readonly failed = new Map<string, Unread & { inPart?: boolean }>();
  /** The names under which a read succeeded. */
  private readonly opened = new Set<string>();
  private readonly searched = new Set<string>();
  /** By source: the places of the figures that its text has marked. */
  private readonly figures = new Map<string, Set<string>>();
  private readers = OLDER_READERS;

  /** What was read before the first event: as a fork was told, or else as far as the conversation still shows it. */
  inherit({ conversation, setup }: RunState, inheritance?: Inheritance): void {
    this.readers = [...setup.tools.filter(({ reads }) => reads), ...OLDER_READERS];
    if (inheritance) this.addReport(inheritance);
    else for (const source of sourcesOf(conversation)) this.addOrigin(source);
  }

  addOutput(call: StepCall, output: ToolOutput): void {
    const { origin, text, unread = [], searched } = upgradeOutput(call, output);
    const asked = this.askedFor(call);
    const isOneSource = origin && this.addOrigin({ origin, text }, asked);
    if (asked) this.opened.add(asked);
    if (!isOneSource) {
      const { url } = Object(call.args);
      this.add({ kind: 'tool', source: call.tool, calls: 1, aliases: typeof url === 'string' ? [url] : [] });
    }
    if (searched) this.searched.add(searched);
    if (searched === '.') {
      for (const [source, { reason }] of this.failed) if (reason.endsWith(NOT_READY)) this.failed.delete(source);
    }
    for (const item of unread) this.addUnread(item, asked !== undefined);
  }

  addFailure(call: StepCall, error: string): void {
    const source = this.askedFor(call);
    if (!source || this.failed.get(source)?.inPart) return;
    this.failed.set(source, { source, reason: oneLine(error.replace(/^error: /, ''), REASON_CHARS) });
  }

  addReport({ sources = [], unread = [] }: Pick<Report, 'sources' | 'unread'>): void {
    for (const source of sources) this.add(source);
    const own = new Set(sources.filter(({ kind }) => kind !== 'match').map(({ source }) => source));
    for (const item of unread) this.addUnread(item, own.has(item.source));
  }

  /** A source that failed once and was read another time counts as read. */
  list(): Required<Pick<Report, 'sources' | 'unread'>> {
    const { opened } = this;
    const figures = [...this.figures].flatMap(([source, marked]) => {
      const { viewed = [] } = this.read.get(`file ${source}`) ?? this.read.get(`page ${source}`) ?? {};
      const left = [...marked].filter((view) => !viewed.includes(view));
      return left.length > 0 ? unseen(source, left) : [];
    });
    return {
      sources: [...this.read.values()].filter(({ kind, source }) => kind !== 'match' || !opened.has(source)),
      unread: [...this.failed.values()]
        .filter(({ source, inPart }) => inPart || !opened.has(source))
        .filter(({ source, reason }) => reason !== IGNORED || !this.searched.has(source.replace(/\/$/, '')))
        .map(({ source, reason }): Unread => ({ source, reason }))
        .concat(figures),
    };
  }

  private addUnread(item: Unread, inPart: boolean): void {
    const { source, figures } = item;
    if (figures) this.figures.set(source, new Set([...(this.figures.get(source) ?? []), ...figures]));
    else this.failed.set(source, { ...item, inPart });
  }

  private askedFor({ tool, args }: StepCall): string | undefined {
    const argument = this.readers.find(({ name }) => name === tool)?.reads;
    const source = argument && Reflect.get(Object(args), argument);
    if (typeof source !== 'string' || !source.trim()) return undefined;
    return argument === 'path' ? posix.normalize(source) : source;
  }

  /** Returns whether the text is that of one file or page. */
  private addOrigin(result: { origin: Origin; text: string }, asked?: string): boolean {
    const { origin, text } = upgrade(result);
    if (origin.kind === 'page') {
      this.add({ kind: 'page', source: origin.url, calls: 1, aliases: asked && asked !== origin.url ? [asked] : [] });
      return true;
    }
    if (origin.kind === 'picture') {
      this.add({ kind: origin.fetchedAt ? 'page' : 'file', source: origin.source, calls: 1, viewed: viewOf(origin) });
      return true;
    }
    const files = new Map<string, 'file' | 'match'>();
    if (origin.kind === 'computed')
      for (const { path } of origin.files ?? []) if (!GRID_PATH.test(path)) files.set(path, 'file');
    const isOpened = origin.kind === 'lines' && origin.numbered === true;
    if (isOpened) files.set(`${origin.files[0]?.[0]}`, 'file');
    else if (origin.kind === 'lines') {
      for (const { file, regions } of readLines(origin, text)) {
        if (file) files.set(file.path, regions[0]?.commit ? 'file' : 'match');
      }
    }
    // A path is copied, since a slice would keep the whole result in memory.
    for (const [path, kind] of files) this.add({ kind, source: structuredClone(path), calls: 1 });
    return isOpened;
  }

  private add({ kind, source, calls, aliases = [], viewed = [] }: SourceRead): void {
    const key = `${kind} ${source}`;
    const known = this.read.get(key) ?? { kind, source, calls: 0 };
    this.read.set(key, known);
    known.calls += calls;
    if (viewed.length > 0) known.viewed = [...new Set([...(known.viewed ?? []), ...viewed])];
    for (const alias of aliases) {
      known.aliases ??= [];
      if (!known.aliases.includes(alias)) known.aliases.push(alias);
    }
    if (kind === 'file' || kind === 'page') for (const name of [source, ...aliases]) this.opened.add(name);
  }
}
