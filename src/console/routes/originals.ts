import { parse } from 'node:path';
import { ReadableStream } from 'node:stream/web';
import type { Dogged } from '../../runs/dogged.js';
import type { Report } from '../../schema/report.js';
import { byteChunks } from '../../tools/files/content.js';
import { attachment } from '../headers.js';
import type { Host } from '../host.js';
import { Originals } from '../originals.js';
import { SharedReads } from '../shared-reads.js';
import type { Handlers } from './route.js';

export function originalRoutes(dogged: Dogged, host: Host) {
  const originals = new Originals(host);
  const reads = new SharedReads<Report>(dogged);
  const readReport = (id: string, round?: number) => reads.read(id, round, () => dogged.get(id).report({ round }));
  return {
    'GET /api/runs/:id/original': async ({ c, id, query }) =>
      originals.show(await readReport(id, query.round), query, c.req.raw.signal),
    async 'GET /api/runs/:id/file'({ c, id, query }) {
      const { signal } = c.req.raw;
      const { path, absolute } = await originals.release(await readReport(id, query.round), query.path, signal);
      const { name, ext } = parse(path);
      // Whatever it holds, a browser only saves it.
      c.header('Content-Type', 'application/octet-stream');
      c.header('Content-Disposition', attachment(name, ext.slice(1)));
      return c.body(ReadableStream.from(byteChunks(absolute, signal)));
    },
  } satisfies Partial<Handlers>;
}
