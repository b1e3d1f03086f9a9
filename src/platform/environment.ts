import { DoggedError } from '../schema/errors.js';

/** A variable's value without the spaces or line ending that came with a paste. Empty counts as unset. */
export function readSetting(env: NodeJS.ProcessEnv, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

export function readSwitch(env: NodeJS.ProcessEnv, name: string): boolean | undefined {
  const value = readSetting(env, name);
  if (value === undefined) return undefined;
  if (/^(1|t|true|yes|on)$/i.test(value)) return true;
  if (/^(0|f|false|no|off)$/i.test(value)) return false;
  throw new DoggedError('usage', `${name} must be true or false.`);
}

/** For installers, which need the user's proxy, mirror and certificate settings but not dogged's keys. */
export function withoutSecrets(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return pick(env, (name) => !/^(ANTHROPIC|TEMPORAL|OTEL)_|_API_KEY$|^DOGGED_(TOKEN|WEBHOOK_SECRET)$/i.test(name));
}

/** For the server, which outlives the command: only what any program needs in order to start. */
export function essentials(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return pick(env, (name) => /^(PATH|HOME|USER|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|USERPROFILE|APPDATA)$/i.test(name));
}

function pick(env: NodeJS.ProcessEnv, keep: (name: string) => boolean): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => keep(name)));
}
