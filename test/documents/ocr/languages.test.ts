import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { convertFile } from '../../../src/documents/index.js';
import { parseOcrLanguages, withOcrLanguages } from '../../../src/documents/ocr/languages.js';
import { scan } from '../../support/picture.js';
import { folderWith } from '../../tools/support.js';
import { convert, never } from '../support.js';

const GERMAN = ['Die Gebühr für die Überprüfung beträgt 4.250 Euro.', 'Sie ist spätestens im März fällig.'];

test('a German scan is unread in English, and is then read in German, whatever the cache holds', async () => {
  const file = join(folderWith({ 'a.png': scan(GERMAN) }), 'a.png');
  await expect(convertFile(file, never)).rejects.toThrow('no text that OCR can read (clear print in English)');
  const { path } = await withOcrLanguages(['deu', 'eng'], () => convertFile(file, never));
  expect(readFileSync(path, 'utf8')).toContain(GERMAN.join('\n'));
});

test('a line in another script is marked as unread, and names are no other language', async () => {
  const names = [
    'Present: Maria Gonzalez, Luca De Santis, Pierre Dupont,',
    'Jan van der Berg, Sofia Almeida and Hans Zimmermann',
  ];
  const { text } = await convert('a.png', scan([...names, 'Компания заплатила за ремонт северного причала.']));
  expect(text.split('\n').slice(1)).toEqual([...names, '[illegible]', expect.stringContaining('[not read: lines')]);
});

test('Russian is not passed on as the Latin letters that it resembles', async () => {
  const line = 'Стоимость проверки составляет сорок рублей.';
  const file = join(folderWith({ 'a.png': scan([line, line]) }), 'a.png');
  const { path } = await withOcrLanguages(['deu'], () => convertFile(file, never));
  const [_divider, ...lines] = readFileSync(path, 'utf8').trim().split('\n');
  expect(lines).toEqual(['[illegible]', '[illegible]', expect.stringContaining('[not read: lines')]);
});

test('languages are checked as they are given', () => {
  expect(parseOcrLanguages('DEU, fra+eng')).toEqual(['deu', 'fra', 'eng']);
  expect(() => parseOcrLanguages(['de'])).toThrow('codes of three letters');
  expect(() => parseOcrLanguages('eng,jpn')).toThrow('npm install @tesseract.js-data/jpn');
});
