import { afterEach, expect } from '@jest/globals';
import { checkAnswer } from '../../src/evidence/check.js';
import { openToolbox } from '../../src/tools/toolbox.js';
import { contextWith } from './support.js';

const open = [];
afterEach(() => Promise.all(open.splice(0).map((toolbox) => toolbox.close())));

/** A worker's tools by name. Every call also checks that the result keeps to its room. */
export async function toolboxAt(root, options = {}) {
  const toolbox = await openToolbox({ root, ...options });
  open.push(toolbox);
  const checked = (tool) => async (args, overrides) => {
    const context = contextWith(overrides);
    const output = await tool.call(args, context);
    expect(output.text.length + (output.note ?? '').length).toBeLessThan(context.maxChars);
    expect(output.text.isWellFormed()).toBe(true);
    return output;
  };
  return Object.fromEntries(toolbox.tools.map((tool) => [tool.name, checked(tool)]));
}

/** What the checker makes of a quote from a tool's result. */
export function cite({ text, origin }, quote) {
  const material = { sources: [{ id: 'S1', origin, text }], evidence: [], asked: [] };
  return checkAnswer(`<cite src="S1">${quote}</cite>`, material).citations[0];
}
