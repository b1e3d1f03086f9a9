import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect } from '@jest/globals';
import { calculateTool } from '../../src/tools/calculate/tool.js';
import { openFileTools } from '../../src/tools/files/index.js';
import { Root } from '../../src/tools/files/root.js';
import { readLines } from '../../src/workflows/rules/calls/origin.js';
import { scratchFolders } from '../platform/temporal/scratch.js';

const opened = [];
afterAll(() => Promise.all(opened.map((fileTools) => fileTools.close())));
const newFolder = scratchFolders();

export function folderWith(files) {
  const folder = newFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function contextWith(overrides = {}) {
  return {
    signal: new AbortController().signal,
    maxChars: 7900,
    runId: 'run',
    idempotencyKey: 'key',
    progress() {},
    ...overrides,
  };
}

/** The tools by name. Every call through them also checks the promises that hold for all results. */
export function toolsAt(root, options = {}) {
  const checked = (tool) => async (args, overrides) => {
    const context = contextWith(overrides);
    const output = await tool.call(args, context);
    expect(output.text.length + (output.note ?? '').length + 1).toBeLessThanOrEqual(context.maxChars);
    expect(output.text.isWellFormed()).toBe(true);
    return output;
  };
  opened.push(openFileTools(new Root(root, options.allowSecrets ?? false)));
  const { tools } = opened.at(-1);
  return Object.fromEntries([...tools, calculateTool].map((tool) => [tool.name, checked(tool)]));
}

export function toolError(message) {
  return { name: 'ToolError', message: expect.stringMatching(message) };
}

/** Ways in which editors and shells save a text. */
export const SAVED_AS = {
  'UTF-8': (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'UTF-8 with a mark': (text) => `\ufeff${text}`,
  'UTF-16LE with CRLF': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

export const stretchesOf = ({ origin, text }) => readLines(origin, text);
