import { plural } from '../../workflows/rules/text.js';
import type { ClientFlags } from '../flags.js';
import { connectWith, loadSettings } from '../settings.js';
import { type Line, printResult, say } from '../terminal/output.js';

export async function show(name: string, flags: ClientFlags): Promise<void> {
  const dogged = await connectWith(await loadSettings(flags));
  const notes = await dogged.readMemory(name);
  if (notes.length === 0) say(`The memory "${name}" is empty.`);
  const lines = notes.flatMap(({ runId, date, time, text, long }): Line[] => [
    { text: '' },
    { text: [runId, date, time && `${time} UTC`].filter(Boolean).join(' '), style: 'bold' },
    { text: long ?? text },
  ]);
  printResult(flags, notes, lines.slice(1));
}

export async function clear(name: string, flags: ClientFlags): Promise<void> {
  const dogged = await connectWith(await loadSettings(flags));
  const { length: cleared } = await dogged.readMemory(name);
  await dogged.clearMemory(name);
  printResult(flags, { name, cleared }, `Cleared ${plural(cleared, 'note')} from the memory "${name}".`);
}
