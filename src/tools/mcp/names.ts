import { createHash } from 'node:crypto';

const MAX_NAME = 64;
const DIGEST_CHARS = 8;

interface ServerTool {
  server: string;
  tool: string;
}

function valid(name: string): string {
  return name.replace(/[^\w-]+/g, '_');
}

/** A valid name that stands for `identity` alone. The end is kept, as it tells more than the start. */
export function digestName(readable: string, identity: string): string {
  const digest = createHash('sha256').update(identity).digest('hex').slice(0, DIGEST_CHARS);
  return `${valid(readable).slice(DIGEST_CHARS + 1 - MAX_NAME)}_${digest}`;
}

function plainName({ server, tool }: ServerTool): string {
  return `${valid(server)}__${tool}`;
}

/**
 * Names a tool `SERVER__TOOL`, with a digest added if that is not valid or not unique. No name depends on the order
 * of the tools, so a run that outlives its worker goes on calling the same ones.
 */
export function toolNamer(all: ServerTool[], takenNames: string[]): (tool: ServerTool) => string {
  const uses = new Map<string, number>();
  for (const name of [...takenNames, ...all.map(plainName)]) uses.set(name, (uses.get(name) ?? 0) + 1);
  return (tool) => {
    const name = plainName(tool);
    const usable = name === valid(name) && name.length <= MAX_NAME && uses.get(name) === 1;
    return usable ? name : digestName(name, JSON.stringify([tool.server, tool.tool]));
  };
}
