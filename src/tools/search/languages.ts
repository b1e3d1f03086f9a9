// A passage's language, and the stems of its words. SQLite stems English by itself.
import snowball from 'snowball-stemmers';
import { rankLanguages } from '../../documents/language.js';

/** Snowball's algorithms, by ISO 639-3 code. */
const STEMMED: Record<string, string> = {
  cat: 'catalan',
  ces: 'czech',
  dan: 'danish',
  deu: 'german',
  fin: 'finnish',
  fra: 'french',
  hun: 'hungarian',
  ita: 'italian',
  nld: 'dutch',
  nob: 'norwegian',
  por: 'portuguese',
  ron: 'romanian',
  rus: 'russian',
  slv: 'slovene',
  spa: 'spanish',
  swe: 'swedish',
  tur: 'turkish',
};

const ENGLISH_WORDS = /\b(?:the|and|of|that|with|this|from|which|have|are|were|been|their|you)\b/gi;
/** English has one of them in about 45 characters. */
const MOST_CHARS_AN_ENGLISH_WORD = 160;
/** Words in a row, mostly in small letters. Code, tables and lists of names have few, and are in no language. */
const PROSE =
  /(?<!\S)(?:[\p{L}\p{M}'’-]{1,40}[,.]?[ \n]){2,}[\p{L}\p{M}]+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{4,}/gu;
const SAMPLE_CHARS = 500;
/** With less prose than this the best guess is often wrong, so the next ones count too. */
const SHORT_CHARS = 200;
const GUESSES = 3;
/** Of the best guess's score. Terse English, full of Latin words, can come second. */
const CLOSE = 0.88;
const LEAST_NAMED_BYTES = 45;
const WORD = /[\p{L}\p{M}]{3,40}/gu;
const MAX_REMEMBERED = 50_000;

export interface Language {
  /** Its code, if that is sure enough to be told to the model. */
  named?: string;
  /** Those to stem it in. */
  stemmed: string[];
}

const isEnglish = (text: string) => (text.match(ENGLISH_WORDS)?.length ?? 0) * MOST_CHARS_AN_ENGLISH_WORD > text.length;

export function detectLanguage(text: string): Language {
  // This is a hundred times quicker than franc.
  if (isEnglish(text)) return { named: 'eng', stemmed: [] };
  const prose = (text.normalize().match(PROSE) ?? []).filter((run) => /(?<!\S)[\p{Ll}\p{Lo}]/u.test(run)).join(' ');
  if (prose === '' || isEnglish(prose)) return { stemmed: [] };
  // A text that repeats itself misleads franc.
  const sample = [...new Set(prose.split(/\s/))].join(' ').slice(0, SAMPLE_CHARS);
  const ranked = rankLanguages(sample);
  const guesses = ranked.slice(0, sample.length < SHORT_CHARS ? GUESSES : 1).map(([code]) => code);
  const english = ranked.find(([code]) => code === 'eng')?.[1] ?? 0;
  if (guesses[0] === 'und' || (guesses.includes('eng') && english > CLOSE)) return { stemmed: [] };
  const isSure = english <= CLOSE && prose.length >= text.length / 2 && Buffer.byteLength(prose) >= LEAST_NAMED_BYTES;
  return { named: isSure ? guesses[0] : undefined, stemmed: guesses.filter((code) => code in STEMMED) };
}

const stemmers = new Map<string, (word: string) => string>();

function newStemmer(code: string) {
  const stemmer = snowball.newStemmer(STEMMED[code] ?? '');
  const known = new Map<string, string>();
  return (word: string) => {
    if (known.size === MAX_REMEMBERED) known.clear();
    if (!known.has(word)) known.set(word, stemmer.stem(word));
    return known.get(word) ?? word;
  };
}

/** A stemmer needs the accents, which the index leaves out. */
export const wordsToStem = (text: string): string[] => text.normalize().toLowerCase().match(WORD) ?? [];

/** The different stems that a word has in some languages. */
export function stemsOf(word: string, codes: string[]): string[] {
  for (const code of codes) if (!stemmers.has(code)) stemmers.set(code, newStemmer(code));
  return [...new Set(codes.map((code) => stemmers.get(code)?.(word) ?? word))];
}
