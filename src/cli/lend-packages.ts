// Gives a config this installation's dogged and zod, where its own folder has none.
import { realpathSync } from 'node:fs';
import { createRequire, type ResolveHook, register } from 'node:module';

const LENT = /^(dogged|zod)(\/|$)/;

/** A hook slows every later import, so a config in a project that has both gets none. */
export function lendPackagesTo(config: string): void {
  try {
    for (const name of ['dogged/worker', 'zod']) createRequire(realpathSync(config)).resolve(name);
  } catch {
    register(import.meta.url);
  }
}

export const resolve: ResolveHook = async (specifier, context, next) => {
  try {
    return await next(specifier, context);
  } catch (error) {
    if (!LENT.test(specifier) || Object(error).code !== 'ERR_MODULE_NOT_FOUND') throw error;
    return next(specifier, { ...context, parentURL: import.meta.url });
  }
};
