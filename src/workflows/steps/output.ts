import { activities } from '../activities.js';
import type { Ending } from '../rules/run/ending.js';
import { headBytes } from '../rules/text.js';
import type { Run } from '../run.js';
import { requestStandalone } from './request-standalone.js';

const REPLY_TOKENS = 32_768;
const REPEATED_REPLY_BYTES = 20_000;

/** Adds the findings as a value that fits the run's schema, or null with a notice. The model gets one repair. */
export async function withOutput(run: Run, ending: Ending): Promise<Ending> {
  const { output, model } = run.state.setup;
  if (!output) return ending;
  const missing = (why: string) => ({
    ...ending,
    output: null,
    notices: [...ending.notices, `There is no output. ${why}`],
  });
  if (ending.salvaged) return missing('The model wrote no report.');

  const { question, followUps } = run.state;
  const request = [
    output.instruction,
    `JSON Schema:\n${JSON.stringify(output.schema)}`,
    `Question:\n${headBytes(followUps.at(-1) ?? question, 1000)}`,
    `Report:\n${ending.answer}`,
  ].join('\n\n');
  let prompt = request;
  for (let repaired = false; ; repaired = true) {
    const reply = await requestStandalone(run, 'format', { model, prompt }, REPLY_TOKENS);
    if ('problem' in reply) return missing(reply.problem);
    const checked = await activities('check the output against its schema', 5)
      ['dogged.checkOutput']({ schema: output.schema, text: reply.text })
      .catch(() => ({ problem: 'it could not be checked' }));
    if ('value' in checked) return { ...ending, output: checked.value };
    if (repaired) return missing(`The model's reply was refused twice: ${checked.problem}.`);
    const refused = headBytes(reply.text, REPEATED_REPLY_BYTES);
    prompt = `${request}\n\nYour last reply was refused: ${checked.problem}. Correct it. It began:\n${refused}`;
  }
}
