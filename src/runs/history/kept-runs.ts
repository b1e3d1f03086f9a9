// What a process that lists runs again and again need not read each time. Temporal stays the judge of what exists.
import { mkdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Client } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { doggedHome } from '../../platform/home.js';
import { replaceFile } from '../../platform/replace-file.js';
import { isOpen } from '../../schema/names.js';
import type { RunSummary } from '../../schema/result.js';
import { fingerprint } from '../../workflows/rules/fingerprint.js';
import { CLOSED, type RunRecord, readRecords } from './records.js';

/** Temporal lists about this many in a second. More are read ahead of a search, and saved for the next process. */
const MANY_RECORDS = 2000;
/** Past this, a search reads Temporal's list as it goes. */
const MAX_RECORDS = 200_000;
const MAX_UNSAVED = 200;
/** Raise it when `RunRecord` changes. */
const FORMAT = 1;
/** Temporal lists a run a little after it ends. */
const LAG_MS = 5000;
const MAX_ROWS = 5000;
/** An open run's row is kept this many times as long as it took to read. */
const REST_FACTOR = 20;

const closed = (comparison: '<' | '>=', time: number) => `CloseTime ${comparison} '${new Date(time).toISOString()}'`;

export class KeptRuns {
  /** Of closed runs, latest first. */
  private records: RunRecord[] = [];
  private unsaved = 0;
  private warming: Promise<unknown> | undefined;
  private updating: Promise<unknown> = Promise.resolve();
  private readonly rows = new LRUCache<string, Promise<RunSummary>>({ max: MAX_ROWS });

  constructor(
    private readonly client: Client,
    private readonly folder = join(doggedHome(), 'lists'),
    private readonly many = MANY_RECORDS,
  ) {}

  /** The records of all closed runs, as they are now. */
  async *readClosed(): AsyncGenerator<RunRecord[]> {
    const updated = this.updating.then(() => this.update());
    this.updating = updated.catch(() => {});
    yield* (await updated) ? [this.records] : readRecords(this.client, CLOSED);
  }

  /** Gets ready for a first search. */
  warmUp(): void {
    this.warming ??= this.count()
      .then<unknown>((total) => (total > this.many ? this.readClosed().next() : this.save()))
      .catch(() => {});
  }

  /** A row that is read from history. It is read again as soon as the run's memo changes. */
  readRow({ runId, run }: RunRecord, read: () => Promise<RunSummary>): Promise<RunSummary> {
    const key = JSON.stringify([runId, run]);
    const kept = this.rows.get(key);
    if (kept) return kept;
    const [start, row] = [performance.now(), read()];
    this.rows.set(key, row);
    row.then(
      () =>
        isOpen(run.status) && this.rows.set(key, row, { ttl: Math.ceil((performance.now() - start) * REST_FACTOR) }),
      () => this.rows.delete(key),
    );
    return row;
  }

  private async count(...terms: string[]): Promise<number> {
    return (await this.client.workflow.count([CLOSED, ...terms].join(' AND '))).count;
  }

  /** Reads the latest records, and counts the others. All are read again only if the count shows a change among them. */
  private async update(): Promise<boolean> {
    if (this.records.length === 0) {
      if ((await this.count()) > MAX_RECORDS) return false;
      this.records = await this.load().catch(() => []);
    }
    const before = this.records;
    const since = Math.max(0, (before[0]?.listedAt ?? 0) - LAG_MS);
    let settled = before.filter(({ listedAt }) => listedAt < since);
    const stored = await this.count(closed('<', since));
    // Retention removes the oldest.
    const oldest = stored < settled.length && settled[stored - 1];
    if (oldest && (await this.count(closed('<', since), closed('>=', oldest.listedAt))) === stored)
      settled = settled.slice(0, stored);
    const isSame = stored === settled.length;
    const pages: RunRecord[][] = [];
    for await (const page of readRecords(this.client, isSame ? `${CLOSED} AND ${closed('>=', since)}` : CLOSED))
      pages.push(page);
    this.records = [...pages, isSame ? settled : []].flat();

    const now = new Set(this.records.map(({ runId }) => runId));
    this.unsaved += this.records.length - before.length;
    // What Temporal has deleted must not stay on the disk. It is a cache, so a failure to write costs only time.
    if (this.unsaved > Math.min(MAX_UNSAVED, this.many) || before.some(({ runId }) => !now.has(runId)))
      await this.save().catch(() => {});
    return true;
  }

  private async file(): Promise<string> {
    const { namespace } = this.client.options;
    const { namespaceInfo } = await this.client.workflowService.describeNamespace({ namespace });
    return join(this.folder, `${fingerprint(namespaceInfo?.id ?? '')}.json`);
  }

  /** What a codec encrypts is never put on the disk. */
  private get isEncrypted(): boolean {
    return this.client.options.loadedDataConverter.payloadCodecs.length > 0;
  }

  private async load(): Promise<RunRecord[]> {
    const { format, records } = JSON.parse(await readFile(await this.file(), 'utf8'));
    return format === FORMAT && !this.isEncrypted ? records : [];
  }

  private async save(): Promise<void> {
    const { records } = this;
    const file = await this.file();
    this.unsaved = 0;
    if (records.length <= this.many || this.isEncrypted) return rm(file, { force: true });
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await replaceFile(file, JSON.stringify({ format: FORMAT, records }), 0o600);
  }
}
