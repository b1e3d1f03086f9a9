// Given to `node --import`, it fails any command that loads worker code or the Anthropic SDK.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  if (/^@(temporalio\/(worker|activity)|anthropic-ai)/.test(specifier)) throw new Error(`${specifier} was loaded`);
  return next(specifier, context);
}
