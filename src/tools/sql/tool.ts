import type { Stats } from 'node:fs';
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { convertFile, documentFormat, isWorkbook } from '../../documents/index.js';
import { contentHash } from '../../platform/content-hash.js';
import { ToolError } from '../../schema/errors.js';
import { type Computed, type FileInput, GRID_PATH, type GridTable } from '../../schema/tool-output.js';
import { oneLine } from '../../workflows/rules/text.js';
import { type BuiltInContext, defineBuiltInTool, type Tool, toolOutput } from '../define.js';
import { firstBytes } from '../files/content.js';
import type { Root } from '../files/root.js';
import { Engine } from './engine.js';
import { describeTables, presentRows } from './present.js';
import { LOAD_SECONDS, QUERY_SECONDS, type Rows, type TableReport, type TableSource } from './protocol.js';

const MAX_TABLES = 50;
const MAX_SKIPPED = 1000;
const MAX_PROBLEM_CHARS = 2500;
const MAX_QUERY_CHARS = 20_000;

const tableSchema = z.object({
  name: z.string().min(1),
  path: z.string().min(1),
  sheet: z.string().optional(),
  header_row: z.int().min(0).optional().describe('0 for none. In a document, the line of the table to read'),
  last_row: z.int().min(1).optional(),
  delimiter: z.string().optional(),
  encoding: z.string().optional(),
  decimal: z.enum(['.', ',']).optional(),
  dates: z.enum(['dmy', 'mdy']).optional(),
  skip_rows: z.array(z.int().min(1)).max(MAX_SKIPPED).optional().describe('Lines to leave out, as a result names them'),
  keep_totals: z.boolean().optional(),
});

/** Done here because the engine's process has no environment, and so cannot find the cache. */
async function convertDocument(path: string, absolute: string, signal: AbortSignal): Promise<string | undefined> {
  const format = documentFormat(path, await firstBytes(absolute, signal));
  if (!format || format === 'gzip' || isWorkbook(format)) return undefined;
  try {
    return (await convertFile(absolute, signal)).path;
  } catch (error) {
    throw error instanceof ToolError ? new ToolError(`"${path}" cannot be read as a table: ${error.message}.`) : error;
  }
}

const versionOf = ({ size, mtimeMs, ctimeMs }: Stats) => `${size} ${mtimeMs} ${ctimeMs}`;

type Source = TableSource & Partial<Pick<GridTable, 'notes' | 'seen'>>;

/** A survey's grid is in Temporal, so the engine is given a copy for the length of the call. */
async function copyGrid(label: string, { readGrid }: BuiltInContext, copies: string[]) {
  const grid = await readGrid?.(label);
  if (!grid) throw new ToolError(`${label} is not the label of a survey's result.`);
  const folder = await mkdtemp(join(tmpdir(), 'dogged-grid-'));
  copies.push(folder);
  const absolute = join(folder, 'grid.jsonl');
  await writeFile(
    absolute,
    grid.records.map((record) => `${JSON.stringify(record)}\n`),
  );
  return { absolute, version: versionOf(await stat(absolute)), keep_totals: true, notes: grid.notes, seen: grid.seen };
}

async function findSources(
  root: Root,
  tables: z.output<typeof tableSchema>[],
  context: BuiltInContext,
  copies: string[],
) {
  const { signal } = context;
  const sources: Source[] = [];
  for (const table of tables) {
    if (sources.some(({ name }) => name.toLowerCase() === table.name.toLowerCase())) {
      throw new ToolError(`Two tables are named "${oneLine(table.name, 80)}". Give each its own name.`);
    }
    const [, label] = GRID_PATH.exec(table.path) ?? [];
    if (label) {
      sources.push({ ...table, ...(await copyGrid(label, context, copies)) });
      continue;
    }
    const { path, absolute, stats, allowSecrets } = await root.findFile(table.path, signal);
    const converted = await convertDocument(path, absolute, signal);
    sources.push({
      ...table,
      path,
      absolute,
      converted,
      allowSecrets,
      version: versionOf(stats),
    });
  }
  return sources;
}

/** A reader needs the query, its files and how they were read to judge a row. */
async function describeOrigin(asked: string, rows: Rows, sources: Source[], reports: TableReport[]): Promise<Computed> {
  const files: FileInput[] = [];
  for (const [at, { name, path, absolute, sheet, header_row, notes: ofGrid }] of sources.entries()) {
    if (!rows.tables.includes(name.toLowerCase())) continue;
    const part = [sheet && `sheet ${sheet}`, header_row && `header at ${header_row}`].filter(Boolean).join(', ');
    const notes = [...(ofGrid ?? []), ...(rows.notes[name] ?? [])];
    files.push({
      path,
      hash: ofGrid ? undefined : await contentHash(absolute),
      as: name,
      ...(part && { part }),
      ...(reports[at]?.partial && { partial: true }),
      ...(notes.length > 0 && { notes }),
    });
  }
  const { literals: inputs } = rows;
  const seen = sources.find(({ name, seen }) => seen && rows.tables.includes(name.toLowerCase()))?.seen;
  return {
    kind: 'computed',
    tool: 'sql',
    asked,
    rows: rows.count,
    ...(inputs.length > 0 && { inputs }),
    ...(files.length > 0 && { files }),
    ...(seen && { seen }),
  };
}

export function openSqlTool(root: Root, engine = new Engine()): { tool: Tool; close(): void } {
  const tool = defineBuiltInTool({
    name: 'sql',
    description:
      'Run one DuckDB SELECT over CSV, TSV, Excel, ods, JSON lines or Parquet files, or a table in a PDF or other document. ' +
      'Call it to count, add up, filter or join rows. Start with SELECT * FROM name LIMIT 5: the result says how each table was read. ' +
      "Set a table's other options only to correct that.",
    schema: z.object({
      tables: z.array(tableSchema).refine((list) => list.length <= MAX_TABLES, `give at most ${MAX_TABLES}`),
      query: z.string().trim().min(1).max(MAX_QUERY_CHARS),
    }),
    timeoutMs: 2 * (LOAD_SECONDS + QUERY_SECONDS) * 1000,
    async run({ tables, query }, context) {
      const { signal, maxChars } = context;
      const copies: string[] = [];
      const { sources, reports, reply } = await findSources(root, tables, context, copies)
        .then(async (sources) => ({ sources, ...(await engine.run(sources, query, maxChars, signal)) }))
        .finally(() => Promise.all(copies.map((folder) => rm(folder, { recursive: true, force: true }))));
      if ('problem' in reply) {
        const problem = oneLine(reply.problem.split('\n\n')[0] ?? '', Math.min(MAX_PROBLEM_CHARS, maxChars));
        const others = reports.map((report) => ({
          ...report,
          warnings: report.warnings.filter((text) => !problem.includes(text)),
        }));
        throw new ToolError(`${problem}\n${describeTables(others, maxChars - problem.length - 1)}`.trim());
      }
      const origin = await describeOrigin(query, reply.result, sources, reports);
      return toolOutput({ ...presentRows(reply.result, reports, maxChars), origin });
    },
  });
  return { tool, close: () => engine.close() };
}
