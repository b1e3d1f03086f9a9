import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from '@jest/globals';
import MarkdownIt from 'markdown-it';
import { scratch } from './support.js';

/** Lists a copy with no scripts, since npm 10 would rebuild dist under the other tests. */
function packedFiles() {
  const { files, name, version } = JSON.parse(readFileSync('package.json', 'utf8'));
  const cwd = scratch();
  for (const path of ['README.md', 'LICENSE', ...files.map((pattern) => pattern.split('/')[0])].filter(existsSync)) {
    cpSync(path, join(cwd, path), { recursive: true });
  }
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ files, name, version }));
  const [packed] = Object.values(JSON.parse(execFileSync('npm', ['pack', '--dry-run', '--json'], { cwd })));
  return packed.files.map(({ path }) => path);
}

function readPage(path) {
  const tokens = new MarkdownIt().parse(readFileSync(path, 'utf8'), {});
  const headings = tokens.filter((_, index) => tokens[index - 1]?.type === 'heading_open');
  const targets = tokens
    .flatMap(({ children }) => children ?? [])
    .map((token) => token.attrGet('href') ?? token.attrGet('src'));
  return {
    // As GitHub makes them.
    anchors: headings.map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-'),
    ),
    links: targets.filter((target) => target && !/^[a-z]+:/.test(target)),
  };
}

test('each link, image and anchor in the docs is in the packed package, and each page is linked to', () => {
  const files = packedFiles();
  const pages = new Map(files.filter((path) => path.endsWith('.md')).map((path) => [path, readPage(path)]));
  const links = [...pages].flatMap(([page, { links }]) =>
    links.map((link) => {
      const [path, anchor] = decodeURIComponent(link).split('#');
      return { page, link, anchor, target: path ? posix.join(posix.dirname(page), path).replace(/\/$/, '') : page };
    }),
  );
  const works = ({ target, anchor }) =>
    anchor ? pages.get(target)?.anchors.includes(anchor) : files.some((file) => `${file}/`.startsWith(`${target}/`));
  expect(links.filter((link) => !works(link)).map(({ page, link }) => `${page}: ${link}`)).toEqual([]);
  expect([...pages.keys()].filter((page) => !links.some(({ target }) => target === page))).toEqual(['README.md']);
});
