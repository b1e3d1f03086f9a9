// The benchmark's parts on searching a folder. Each adds rows by `target(figure, measured, goal, met)`.
import { resolve } from 'node:path';
import { generateCollection, readBeir } from './collection.js';
import * as measure from './measures.js';
import { CHECKOUT } from './worker.js';

/** Two measurements of one program differ by about this much. */
const NOISE = 1.05;

const ms = (value) => `${value.toFixed(0)} ms`;
const seconds = (value) => `${(value / 1000).toFixed(1)} s`;
const mib = (value) => `${value.toFixed(0)} MiB`;

export function searchParts({ beir, files, pdfs, baseline, vectors }, target) {
  const collection = () => (beir ? readBeir(beir) : generateCollection());
  const ratio = (figure, ours, theirs, unit, most) =>
    target(
      figure,
      `${(ours / theirs).toFixed(2)} (${unit(ours)} to ${unit(theirs)})`,
      `at most ${most}`,
      ours <= most * theirs,
    );

  const both = (wall, cpu) => `${ms(wall)} (processor ${ms(cpu)})`;
  function searchTimes(figure, searches) {
    for (const [name, share] of Object.entries({ median: 0.5, '95th percentile': 0.95 })) {
      const [wall, cpu] = ['ms', 'cpuMs'].map((field) =>
        measure.percentile(
          searches.map((search) => search[field]),
          share,
        ),
      );
      target(`${figure}, ${name}`, both(wall, cpu), 'under 300 ms', wall < 300);
    }
  }

  return {
    async relevance(rig) {
      if (!beir) return console.error("Skipped: give a folder in BEIR's layout as an argument.");
      const ndcg = await measure.relevance(rig, await collection());
      target('nDCG@10 through search_files, by words', ndcg.toFixed(3), 'at least 0.68 on SciFact', ndcg >= 0.68);
      if (!process.env.DOGGED_MODELS)
        return console.error('Skipped by meaning: set DOGGED_MODELS. Nothing is fetched.');
      const kept = vectors && resolve(vectors);
      const fused = await measure.relevance(rig, await collection(), { embeddings: 'local', kept });
      target('The same by words and meaning', fused.toFixed(3), 'at least 0.72 on SciFact', fused >= 0.72);
    },

    async meaning(rig) {
      const { searches, peakMiB } = await measure.scaleWithVectors(rig, await collection(), files);
      searchTimes(`A search of ${files} files with vectors`, searches);
      target(
        'Memory of the worker and its index process, with vectors',
        mib(peakMiB),
        'under 1024 MiB',
        peakMiB < 1024,
      );
    },

    async index(rig) {
      const texts = await collection();
      const tenth = Math.ceil(files / 10);
      const small = await measure.scale(rig, texts, tenth);
      const { bare, first, searches, afterChange, peakMiB } = await measure.scale(rig, texts, files);
      ratio(`First index of ${files} files over a bare FTS5 load`, first.ms, bare.ms, seconds, 5);
      ratio('The same in processor time', first.cpuMs, bare.cpuMs, seconds, 5);
      searchTimes('A search', searches);
      target(
        'A search after one file changed',
        both(afterChange.ms, afterChange.cpuMs),
        'under 2 s',
        afterChange.ms < 2000,
      );
      target('Memory of the worker and its index process', mib(peakMiB), 'under 1024 MiB', peakMiB < 1024);
      ratio(`That memory, ${files} over ${tenth} files`, peakMiB, small.peakMiB, mib, 1.25);
    },

    async grep(rig) {
      const { first, second, again } = await measure.grepTwice(rig, await collection(), pdfs);
      target(
        `A second grep of ${pdfs} PDFs: calls, and files converted again`,
        `${second.calls}, ${again} (${seconds(second.ms)}; the first took ${seconds(first.ms)})`,
        '1, 0',
        second.calls === 1 && again === 0,
      );
    },

    async start(rig) {
      if (!baseline) return console.error('Skipped: give --baseline, a built checkout of an earlier release.');
      const [ours, theirs] = await measure.startUp(rig, [CHECKOUT, resolve(baseline)]);
      ratio("--help over the baseline's", ours.helpMs, theirs.helpMs, ms, NOISE);
      ratio("An idle worker's memory over the baseline's", ours.idleMiB, theirs.idleMiB, mib, NOISE);
    },
  };
}
