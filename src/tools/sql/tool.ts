import { z } from 'zod';
import { convertFile, documentFormat, isWorkbook } from '../../documents/index.js';
import { contentHash } from '../../platform/content-hash.js';
import { ToolError } from '../../schema/errors.js';
import type { Computed, FileInput } from '../../schema/tool-output.js';
import { oneLine } from '../../workflows/rules/text.js';
import { defineTool, type Tool, toolOutput } from '../define.js';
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

async function findSources(root: Root, tables: z.output<typeof tableSchema>[], signal: AbortSignal) {
  const sources: TableSource[] = [];
  for (const table of tables) {
    if (sources.some(({ name }) => name.toLowerCase() === table.name.toLowerCase())) {
      throw new ToolError(`Two tables are named "${oneLine(table.name, 80)}". Give each its own name.`);
    }
    const { path, absolute, stats, allowSecrets } = await root.findFile(table.path, signal);
    const converted = await convertDocument(path, absolute, signal);
    sources.push({
      ...table,
      path,
      absolute,
      converted,
      allowSecrets,
      version: `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`,
    });
  }
  return sources;
}

/** A reader needs the query, its files and how they were read to judge a row. */
async function describeOrigin(
  asked: string,
  rows: Rows,
  sources: TableSource[],
  reports: TableReport[],
): Promise<Computed> {
  const files: FileInput[] = [];
  for (const [at, { name, path, absolute, sheet, header_row }] of sources.entries()) {
    if (!rows.tables.includes(name.toLowerCase())) continue;
    const part = [sheet && `sheet ${sheet}`, header_row && `header at ${header_row}`].filter(Boolean).join(', ');
    const notes = rows.notes[name];
    files.push({
      path,
      hash: await contentHash(absolute),
      as: name,
      ...(part && { part }),
      ...(reports[at]?.partial && { partial: true }),
      ...(notes?.length && { notes }),
    });
  }
  const { literals: inputs } = rows;
  return {
    kind: 'computed',
    tool: 'sql',
    asked,
    rows: rows.count,
    ...(inputs.length > 0 && { inputs }),
    ...(files.length > 0 && { files }),
  };
}

export function openSqlTool(root: Root, engine = new Engine()): { tool: Tool; close(): void } {
  const tool = defineTool({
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
    async run({ tables, query }, { signal, maxChars }) {
      const sources = await findSources(root, tables, signal);
      const { reports, reply } = await engine.run(sources, query, maxChars, signal);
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
