// The JSON Schema of a run's `output`. The validator compiles code, so workflow code never imports this.
import type { ValidateFunction } from 'ajv';
import { DoggedError } from '../schema/errors.js';
import { oneLine } from '../workflows/rules/text.js';

type Schema = Record<string, unknown>;

const LISTED_ERRORS = 10;
const FENCED = /^```\w*\s(.*)```$/s;

async function validatorFor({ $schema: dialect, ...schema }: Schema): Promise<ValidateFunction> {
  const [{ Ajv }, { Ajv2020 }, formats] = await Promise.all([
    import('ajv'),
    import('ajv/dist/2020.js'),
    import('ajv-formats'),
  ]);
  const Validator = /draft-0\d|2019-09/.test(String(dialect)) ? Ajv : Ajv2020;
  // An unknown keyword stays an error, since a misspelt `required` would check nothing.
  const ajv = new Validator({ allErrors: true, strictTypes: false, strictTuples: false, logger: false });
  formats.default.default(ajv);
  const annotations = new Set(JSON.stringify(schema).match(/(?<=")(x-[\w-]+|example|discriminator)(?=":)/g));
  return ajv.addVocabulary([...annotations]).compile(schema);
}

/** Throws a usage error for a schema that cannot check a value. */
export async function checkSchema(schema: Schema | undefined): Promise<void> {
  if (!schema) return;
  const refuse = (problem: string) => new DoggedError('usage', `schema is not a usable JSON Schema: ${problem}.`);
  if ('$async' in schema) throw refuse('$async is not supported');
  await validatorFor(schema).catch(({ message }) => {
    throw refuse(oneLine(message.replace(/^(strict mode|schema is invalid): /, '').replace(/\bdata\//g, ''), 400));
  });
}

/** Reads a model's reply as a value of the schema. */
export async function parseOutput(schema: Schema, text: string): Promise<{ value: unknown } | { problem: string }> {
  let value: unknown;
  try {
    value = JSON.parse(FENCED.exec(text.trim())?.[1] ?? text);
  } catch (error) {
    return { problem: `it is not JSON (${oneLine((error as Error).message, 200)})` };
  }
  const validate = await validatorFor(schema);
  if (validate(value)) return { value };
  const errors = (validate.errors ?? []).slice(0, LISTED_ERRORS).map(({ instancePath, message, params }) => {
    const detail = params.additionalProperty ?? params.allowedValues;
    return `${instancePath || 'the value'} ${message}${detail ? ` (${JSON.stringify(detail)})` : ''}`;
  });
  return { problem: oneLine(errors.join('; '), 1000) };
}
