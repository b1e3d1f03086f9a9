import { z } from 'zod';
import { type Computed, CUT } from '../../schema/tool-output.js';
import { plural } from '../../workflows/rules/text.js';
import { defineTool, toolOutput } from '../define.js';
import { evaluate } from './evaluate.js';
import { format, scientific } from './rational.js';

export const calculateTool = defineTool({
  name: 'calculate',
  readsPrivate: false,
  description:
    'Evaluate arithmetic in Python syntax: + - * / // % ** and functions such as sqrt, log, round and sum. ' +
    'Integers and decimals are exact. Call it instead of working a number out yourself.',
  schema: z.object({ expression: z.string().trim().min(1).max(4000) }),
  async run({ expression }, { signal, maxChars }) {
    const inputs = new Set<string>();
    const value = await evaluate(expression, signal, inputs);
    const text = format(value);
    const origin: Computed = { kind: 'computed', tool: 'calculate', asked: expression, inputs: [...inputs] };
    if (text.length < maxChars) return toolOutput({ text, origin });
    const digits = plural(text.replace('-', '').length, 'digit');
    const note = `The result has ${digits}. Use // and % to get any of them.`;
    return toolOutput({ text: `${scientific(value)} ${CUT}`, note, origin });
  },
});
