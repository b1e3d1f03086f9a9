import { Root } from '../../tools/files/root.js';
import { describeSkip } from '../../tools/files/skipped.js';
import { readEmbeddings } from '../../tools/search/meaning/settings.js';
import { type Coverage, describeProgress, type Progress, type VectorCoverage } from '../../tools/search/protocol.js';
import { SearchIndex } from '../../tools/search/search-index.js';
import { formatDuration } from '../../workflows/rules/format.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { EXIT } from '../failure.js';
import { type ClientFlags, embeddingOptions, givenValues, type WorkerFlags } from '../flags.js';
import { loadSettings } from '../settings.js';
import { stopSignal } from '../stop.js';
import { printResult, say } from '../terminal/output.js';
import { Screen } from '../terminal/screen.js';

const NAMES_A_REASON = 10;

function progressOn(screen: Screen): (progress: Progress) => void {
  return (progress) =>
    screen.progress(`${describeProgress(progress)} (${Math.floor((100 * progress.done) / progress.total)}%)`);
}

function describeVectors({ done, total, problem }: VectorCoverage): string {
  const count = `${done.toLocaleString('en-US')} of ${plural(total, 'piece')} of text can be found by meaning`;
  return problem ? `${count}, and the rest by words only. ${problem}` : `${count}.`;
}

function printCoverage(
  flags: ClientFlags,
  root: string,
  { indexed, skipped, vectors }: Coverage,
  seconds: number,
): void {
  const left = skipped.map((skip) => ({ path: skip.path, kind: skip.kind, reason: describeSkip(skip) }));
  const byReason = new Map<string, string[]>();
  for (const { path, reason } of left) {
    if (!byReason.get(reason)?.push(path)) byReason.set(reason, [path]);
  }
  const lines = [...byReason].flatMap(([reason, paths]) => [
    `  ${reason}:`,
    ...paths.slice(0, NAMES_A_REASON).map((path) => `    ${oneLine(path, 300)}`),
    ...(paths.length > NAMES_A_REASON ? [`    and ${paths.length - NAMES_A_REASON} more (--json lists them)`] : []),
  ]);
  printResult(flags, { root, indexed, skipped: left, vectors, seconds }, [
    `Indexed ${plural(indexed, 'file')} under ${root} in ${formatDuration(seconds)}.`,
    ...(vectors ? [describeVectors(vectors)] : []),
    ...(lines.length > 0 ? ['Left out, in whole or in part:', ...lines] : []),
  ]);
}

export async function index(flags: WorkerFlags): Promise<void> {
  const { config, root } = await loadSettings(flags);
  const { absolute } = new Root(root, false);
  const embeddings = readEmbeddings({ ...config, ...givenValues(flags, embeddingOptions()) });
  const searchIndex = new SearchIndex(absolute, embeddings);
  const screen = new Screen();
  const signal = stopSignal();
  const started = performance.now();
  try {
    const coverage = await searchIndex.build({ signal, onProgress: progressOn(screen) }).finally(() => screen.show([]));
    printCoverage(flags, absolute, coverage, Math.round(performance.now() - started) / 1000);
    // A machine with no way to the hub is no failure, but a server that the user named is.
    if (coverage.vectors?.problem && embeddings?.source !== 'local') process.exitCode = EXIT.failed;
  } catch (error) {
    if (!signal.aborted) throw error;
    say('Stopped. What is indexed is kept, and the next search or index command goes on from there.');
    process.exitCode = EXIT.interrupted;
  } finally {
    await searchIndex.close();
  }
}
