// A survey's columns, from the command line and from a file.
import { readFile, realpath } from 'node:fs/promises';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { DoggedError } from '../schema/errors.js';
import { parseWith } from '../schema/fields.js';
import { COLUMN_TYPES } from '../schema/names.js';
import { columnInputSchema, columnsSchema, type SurveyColumn } from '../schema/survey.js';
import { decode } from '../tools/files/content.js';
import { reasonFor } from '../tools/files/root.js';
import { Problem } from '../tools/sql/protocol.js';
import { countLines } from '../tools/sql/read/text.js';
import { oneLine } from '../workflows/rules/text.js';
import { filledRows, openTable, tableProblem } from './table.js';

const FIELDS = ['name', 'question', 'type', 'choices'];
const TYPED_NAME = new RegExp(
  String.raw`^([^:]*?)\s*\((${COLUMN_TYPES.join('|')})(?:\s*:([^()]*))?\)\s*(?::(.*))?$`,
  'is',
);

/** As typed in one cell or argument. A comma parts them only if nothing else does, since a choice may hold one. */
function splitChoices(text: string): string[] {
  const sign = ['\n', '|', ';'].find((sign) => text.includes(sign)) ?? ',';
  const choices = /^\[\s*".*"\s*]$/s.test(text) ? parse(text) : text.split(sign).map((choice) => choice.trim());
  return choices.filter(Boolean);
}

/** Fields as people fill them in: in any case, with blanks, and with the choices in one text. */
function toColumn(fields: unknown, where: string): SurveyColumn {
  if (typeof fields === 'string') return parseColumn(fields);
  const given = Object.entries(Object(fields)).flatMap(([key, value]) => {
    const field = key.trim().toLowerCase();
    const text = typeof value === 'string' ? value.trim() : undefined;
    if (value === null || text === '' || (Array.isArray(value) && value.length === 0)) return [];
    if (field === 'choices') return [[field, text ? splitChoices(text) : [value].flat().map(String)]];
    return [[field, field === 'type' ? (text?.toLowerCase() ?? value) : (text ?? value)]];
  });
  try {
    return parseWith(columnInputSchema, Object.fromEntries(given), 'the column');
  } catch (error) {
    throw new DoggedError('usage', `${where}: ${(error as Error).message}`);
  }
}

/** `Name: question`, `Name (date): question` or `Name (choice: a|b): question`. */
export function parseColumn(text: string): SurveyColumn {
  const [, plainName, plainQuestion] = /^(.*?)(?:[:：](.*))?$/s.exec(text) ?? [];
  const [, name = plainName, type, choices, question] = TYPED_NAME.exec(text.trim()) ?? [];
  const fields = { name, question: (type ? question : plainQuestion) ?? '', type: type ?? '', choices: choices ?? '' };
  return toColumn(fields, `The column "${oneLine(text, 60)}"`);
}

function jsonColumns(text: string, path: string): SurveyColumn[] {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = countLines(text.slice(0, errors[0].offset)) + 1;
    throw new Problem(`line ${line} is not valid JSON (${printParseErrorCode(errors[0].error)})`);
  }
  const list = Array.isArray(value) ? value : value.columns;
  if (!Array.isArray(list))
    throw new Problem('it must be an array, as in [{"name": "Law", "question": "Which law governs?"}]');
  return list.map((fields, at) => toColumn(fields, `${path}, column ${at + 1}`));
}

async function tableColumns(absolute: string, path: string): Promise<SurveyColumn[]> {
  const columns: SurveyColumn[] = [];
  let headings: string[] | undefined;
  for await (const { number, texts } of filledRows(await openTable(absolute, true))) {
    const where = `${path}, row ${number}`;
    const labels = texts.map((text) => text.toLowerCase());
    const isHeader = labels.includes('name') && labels.includes('question');
    if (isHeader) headings = labels;
    if (isHeader || !headings) continue;
    const names = headings;
    const stray = texts.find((text, at) => text && !names[at]);
    if (stray)
      throw new Problem(
        `row ${number} has "${oneLine(stray, 40)}" under no heading. A value with a comma must be in quotes`,
      );
    const fields = Object.fromEntries(FIELDS.map((field) => [field, texts[names.indexOf(field)] ?? '']));
    // A footer or a remark would otherwise be asked of every item, and paid for.
    if (!fields.question)
      throw new DoggedError('usage', `${where}: "${oneLine(texts.join(' '), 60)}" has no question.`);
    columns.push(toColumn(fields, where));
  }
  if (!headings) throw new Problem('no row has the headings "name" and "question" ("type" and "choices" are optional)');
  return columns;
}

/** A JSON array, or a CSV file or a workbook with the headings `name`, `question`, `type` and `choices`. */
export async function readColumns(path: string): Promise<SurveyColumn[]> {
  try {
    const absolute = await realpath(path);
    const text = decode(await readFile(absolute));
    const isJson = /\.jsonc?$/i.test(path) || /^\s*(\[\s*[{"]|\{)/.test(text);
    if (isJson && text.includes('\ufffd')) throw new Problem('it is not UTF-8');
    const columns = isJson ? jsonColumns(text, path) : await tableColumns(absolute, path);
    return parseWith(columnsSchema, columns, `the list of columns in ${path}`);
  } catch (error) {
    if (error instanceof DoggedError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    const problem = code === 'ENOENT' ? 'it does not exist' : code ? reasonFor(error, path) : tableProblem(error);
    throw new DoggedError('usage', `The columns in ${path} cannot be read: ${problem}.`);
  }
}
