import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';

const read = (folder, ending) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(ending))
    .map((name) => readFileSync(`${folder}/${name}`, 'utf8'))
    .join('\n');

test("the published declarations keep the comment on each of a schema's fields", () => {
  const commented = (text) =>
    new Set(text.match(/\/\*\* .* \*\/\s+\w+(?=\??:)/g).map((each) => each.replace(/\s+/g, ' ')));
  const published = commented(read('dist/schema', '.d.ts'));
  const own = [...commented(read('src/schema', '.ts'))];
  expect(own.filter((each) => !published.has(each))).toEqual(own.filter((each) => each.includes('@internal')));
  expect(readFileSync('dist/schema/report.d.ts', 'utf8')).toMatch(/Why the quote is not verified\. \*\/\s+problem:/);
});
