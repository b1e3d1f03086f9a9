// From flags to a survey's input.
import { existsSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import { DoggedError } from '../schema/errors.js';
import type { SurveyInput } from '../schema/survey.js';
import { givenValues, type SurveyFlags, surveyOptions } from './flags.js';
import type { Settings } from './settings.js';

/** Only what was given. The file's columns come before those of `--column`. */
export async function readSurveyOptions(flags: SurveyFlags, { root }: Settings): Promise<Partial<SurveyInput>> {
  const { column = [], columns: file, rows, ...others }: SurveyFlags = givenValues(flags, surveyOptions());
  const given = { ...others, ...(rows !== undefined && { rows: underRoot(rows, root) }) };
  if (file === undefined && column.length === 0) return given;
  const { parseColumn, readColumns } = await import('../survey/columns.js');
  return { ...given, columns: [...(file === undefined ? [] : await readColumns(file)), ...column.map(parseColumn)] };
}

/** A shell completes a path from the current folder, which need not be the root. */
function underRoot(path: string, root: string): string {
  const isFromHere = isAbsolute(path) || (!existsSync(resolve(root, path)) && existsSync(path));
  return isFromHere ? relative(root, path) : path;
}

/** The shell turns `--files *.pdf` into names, of which the second would pass for the question. */
export function checkNotExpanded(question: string | undefined, { files }: SurveyFlags): void {
  if (files !== undefined && question !== undefined && existsSync(question))
    throw new DoggedError('usage', '--files takes one pattern. Put it in quotes, as in --files "*.pdf".');
}
