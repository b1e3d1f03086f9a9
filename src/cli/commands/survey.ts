import { describeEstimate } from '../../report/survey/words.js';
import type { SurveyOptions } from '../../runs/dogged.js';
import { checkSurvey } from '../../runs/setup/check-run.js';
import { DoggedError } from '../../schema/errors.js';
import type { SurveyEstimate } from '../../schema/survey.js';
import { type RunFlags, type SurveyFlags, type WorkerFlags, withFlagNames } from '../flags.js';
import { readArgument } from '../input.js';
import { readRunOptions } from '../run-input.js';
import { loadSettings, mergeOptions, type Settings } from '../settings.js';
import { checkNotExpanded, readSurveyOptions } from '../survey-input.js';
import { printResult } from '../terminal/output.js';
import { checkOut } from './report.js';
import { startAndAttend } from './run.js';

type Flags = RunFlags & WorkerFlags & SurveyFlags & { estimate?: boolean };

async function showEstimate(settings: Settings, { id: _id, ...input }: SurveyOptions): Promise<void> {
  const { estimateSurvey } = await import('../../runs/surveys/estimate.js');
  const estimate: SurveyEstimate = await estimateSurvey(input, { ...mergeOptions(settings), root: settings.root });
  const { size, cost, warning } = describeEstimate(estimate);
  printResult(settings.flags, estimate, [
    size,
    cost,
    ...(warning ? [{ text: `${warning} --max-usd sets it.`, style: 'yellow' as const }] : []),
    ...estimate.notices.map(withFlagNames),
  ]);
}

export async function survey(question: string | undefined, flags: Flags): Promise<void> {
  checkNotExpanded(question, flags);
  const settings = await loadSettings(flags);
  const { columns, ...items } = await readSurveyOptions(flags, settings);
  if (!columns) {
    const example = '--column "Governing law: Which state\'s law governs?"';
    throw new DoggedError('usage', `Say what to ask of each item, as in ${example}, or with --columns FILE.`);
  }
  const { domains: _domains, ...options } = await readRunOptions(flags);
  const input = { ...options, ...items, columns, question: question && (await readArgument(question)) };
  checkSurvey(input, mergeOptions(settings));
  if (flags.estimate) return showEstimate(settings, input);
  await checkOut(flags.out);
  await startAndAttend(settings, input.id, (dogged) => dogged.survey(input));
}
