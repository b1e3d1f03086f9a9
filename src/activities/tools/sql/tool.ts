import { z } from 'zod';
import { oneLine } from '../../../core/text.js';
import { convertFile, documentFormat, isWorkbook } from '../../documents/index.js';
import { defineTool, type Tool, ToolError, toolOutput } from '../define.js';
import { firstBytes } from '../files/content.js';
import type { Root } from '../files/root.js';
import { Engine } from './engine.js';
import { describeTables, presentRows } from './present.js';
import { LOAD_SECONDS, QUERY_SECONDS, type TableSource } from './protocol.js';

const MAX_TABLES = 50;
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
    const { path, absolute, stats } = await root.findFile(table.path, signal);
    const converted = await convertDocument(path, absolute, signal);
    sources.push({ ...table, path, absolute, converted, version: `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` });
  }
  return sources;
}

/** A quote's location. A reader needs the query and the files to judge a row. */
function describeCall(query: string, sources: TableSource[]): string {
  const files = sources.map(({ name, path, sheet, header_row }) => {
    const part = [sheet && `sheet ${sheet}`, header_row && `header at ${header_row}`].filter(Boolean).join(', ');
    return `${path}${part && `, ${part},`} as ${name}`;
  });
  return `sql "${oneLine(query, 1000)}"${files.length > 0 ? ` on ${oneLine(files.join('; '), 400)}` : ''}`;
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
        const problem = oneLine(reply.problem.split('\n\n')[0] ?? '', Math.min(800, maxChars));
        const others = reports.map((report) => ({
          ...report,
          warnings: report.warnings.filter((text) => text !== problem),
        }));
        throw new ToolError(`${problem}\n${describeTables(others, maxChars - problem.length - 1)}`.trim());
      }
      const origin = { kind: 'tool', call: describeCall(query, sources) } as const;
      return toolOutput({ ...presentRows(reply.result, reports, maxChars), origin });
    },
  });
  return { tool, close: () => engine.close() };
}
