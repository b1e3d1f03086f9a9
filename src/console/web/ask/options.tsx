import { useState } from 'preact/hooks';
import type { ServerInfo } from '../../../schema/api.js';
import type { RunOptions } from '../../../schema/options.js';
import { ApiError } from '../shared/api.js';
import { Field, listIn, textIn } from '../shared/fields.js';

export const NO_OPTIONS = { model: '', tags: '', time: '', memory: '', approve: [] as string[] };
export const OPTION_LABELS = { model: 'Model', tags: 'Tags', maxTime: 'Time limit', memory: 'Memory' };
type Options = typeof NO_OPTIONS;

function parseTag(pair: string): [string, string] {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (key === undefined || value === undefined)
    throw new ApiError('usage', `The tag "${pair}" needs a key and a value, as in \`client=acme\`.`);
  return [key.trim(), value.trim()];
}

export function toRunOptions({ model, tags, time, memory, approve }: Options): RunOptions {
  const pairs = listIn(tags).map(parseTag);
  return {
    model: textIn(model),
    tags: pairs.length > 0 ? Object.fromEntries(pairs) : undefined,
    maxTime: textIn(time),
    memory: textIn(memory),
    approve: approve.length > 0 ? approve : undefined,
  };
}

interface Props {
  server: ServerInfo;
  options: Options;
  onChange(change: Partial<Options>): void;
}

export function MoreOptions({ server, options, onChange }: Props) {
  const bind = (name: Exclude<keyof Options, 'approve'>) => ({
    value: options[name],
    onValue: (value: string) => onChange({ [name]: value }),
  });
  const toggle = (tool: string, on: boolean) =>
    onChange({
      approve: on ? [...options.approve, tool] : options.approve.filter((name) => name !== tool),
    });
  // What comes back with the form is in sight.
  const [open, setOpen] = useState(Object.keys(NO_OPTIONS).some((name) => options[name as keyof Options].length > 0));
  return (
    <details class="options" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>More options</summary>
      <div class="row">
        <Field label={OPTION_LABELS.tags} hint="As in client=acme, topic=pricing" {...bind('tags')} />
        <Field label={OPTION_LABELS.model} placeholder={server.model} choices={server.models} {...bind('model')} />
      </div>
      <div class="row">
        <Field label={OPTION_LABELS.maxTime} hint="Working time, as in 30m or 2h" {...bind('time')} />
        <Field label={OPTION_LABELS.memory} hint="Runs with the same name share notes" {...bind('memory')} />
      </div>
      <fieldset class="checks">
        <legend>Ask me before each call of</legend>
        {[...new Set([...server.tools, ...options.approve])].map((tool) => (
          <label>
            <input
              type="checkbox"
              checked={options.approve.includes(tool)}
              onChange={(event) => toggle(tool, event.currentTarget.checked)}
            />
            <code>{tool}</code>
          </label>
        ))}
      </fieldset>
    </details>
  );
}
