const SHORTEST_KEY = 6;

/** Removes keys from a text that is bound for history, a log or the model. */
export function redact(text: string, secrets: string[]): string {
  const keys = secrets.flatMap((secret) => secret.split(/\s+/)).filter((key) => key.length >= SHORTEST_KEY);
  const hidden = keys.reduce((rest, key) => rest.replaceAll(key, '[key]'), text);
  return hidden.replace(/sk-ant-[\w-]+/g, '[key]').replace(/(?<=:\/\/)[^\s/]+(?=@)/g, '[key]');
}
