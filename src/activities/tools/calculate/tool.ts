import { z } from 'zod';
import { plural } from '../../../core/text.js';
import { defineTool, toolOutput } from '../define.js';
import { evaluate } from './evaluate.js';
import { format, scientific } from './rational.js';

export const calculateTool = defineTool({
  name: 'calculate',
  description:
    'Evaluate arithmetic in Python syntax: + - * / // % ** and functions such as sqrt, log, round and sum. ' +
    'Integers and decimals are exact. Call it instead of working a number out yourself.',
  schema: z.object({ expression: z.string().trim().min(1).max(4000) }),
  async run({ expression }, { signal, maxChars }) {
    const value = await evaluate(expression, signal);
    const text = format(value);
    if (text.length < maxChars) return text;
    const digits = plural(text.replace('-', '').length, 'digit');
    return toolOutput({ text: scientific(value), note: `The result has ${digits}. Use // and % to get any of them.` });
  },
});
