// The part of a form in which columns are defined.
import { useId } from 'preact/hooks';
import { COLUMN_TYPES, type ColumnType } from '../../../schema/names.js';
import type { ColumnInput } from '../../../schema/survey.js';
import { Field, textIn } from '../shared/fields.js';

export interface ColumnDraft {
  name: string;
  question: string;
  type: ColumnType;
  choices: string;
}

export const NEW_COLUMN: ColumnDraft = { name: '', question: '', type: 'text', choices: '' };

const TYPE_NAMES: Record<ColumnType, string> = {
  text: 'Text',
  number: 'Number',
  date: 'Date',
  boolean: 'Yes or no',
  choice: 'One of…',
  list: 'List',
};

/** A column that was left blank is none. */
export const toColumns = (drafts: ColumnDraft[]): ColumnInput[] =>
  drafts
    .filter(({ name, question }) => textIn(name + question))
    .map(({ name, question, type, choices }) => ({
      name,
      question: textIn(question),
      type,
      // With semicolons or bars between them, choices can hold commas.
      ...(type === 'choice' && {
        choices: choices.split(/[;|]/.test(choices) ? /[;|]/ : ',').flatMap((choice) => textIn(choice) ?? []),
      }),
    }));

interface Props {
  columns: ColumnDraft[];
  /** The first one must be filled in. */
  required?: boolean;
  onChange(columns: ColumnDraft[]): void;
}

export function ColumnFields({ columns, required, onChange }: Props) {
  const id = useId();
  return (
    <div class="column-fields">
      {columns.map((column, at) => {
        const set = (change: Partial<ColumnDraft>) => onChange(columns.with(at, { ...column, ...change }));
        const bind = (name: 'name' | 'question' | 'choices') => ({
          value: column[name],
          onValue: (value: string) => set({ [name]: value }),
        });
        const isNeeded = column.question.trim() !== '' || (required && toColumns(columns).length === 0 && at === 0);
        return (
          <fieldset aria-label={`Column ${at + 1}`}>
            <Field label="Name" required={isNeeded} placeholder={at ? '' : 'e.g. Law'} {...bind('name')} />
            <Field label="Question" placeholder={at ? '' : 'e.g. Which law governs?'} {...bind('question')} />
            <div class="field">
              <label for={`${id}-${at}`}>Answer</label>
              <select
                id={`${id}-${at}`}
                value={column.type}
                onChange={(event) => set({ type: event.currentTarget.value as ColumnType })}
              >
                {COLUMN_TYPES.map((type) => (
                  <option value={type}>{TYPE_NAMES[type]}</option>
                ))}
              </select>
            </div>
            <button
              type="button"
              class="quiet"
              aria-label={`Remove column ${at + 1}`}
              onClick={() => onChange(columns.length > 1 ? columns.toSpliced(at, 1) : [NEW_COLUMN])}
            >
              ✕
            </button>
            {column.type === 'choice' && (
              <Field label="Choices" required placeholder="e.g. Include; Exclude; Unclear" {...bind('choices')} />
            )}
          </fieldset>
        );
      })}
      <button type="button" onClick={() => onChange([...columns, NEW_COLUMN])}>
        Add a column
      </button>
    </div>
  );
}
