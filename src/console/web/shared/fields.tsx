import type { ComponentProps } from 'preact';
import { useId } from 'preact/hooks';
import { submitOnShortcut } from './parts.js';

interface FieldProps {
  label: string;
  hint?: string;
  value: string;
  onValue(value: string): void;
}

type InputProps = FieldProps & { choices?: string[] } & Pick<
    ComponentProps<'input'>,
    'placeholder' | 'required' | 'min' | 'max' | 'step'
  >;

/** With `step`, it takes a number. It offers its `choices`, and takes other texts too. */
export function Field({ label, hint, choices, onValue, ...input }: InputProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        {...input}
        {...(input.step ? { type: 'number', inputMode: 'decimal' } : { type: 'text' })}
        id={id}
        autocomplete="off"
        list={choices && `${id}-choices`}
        aria-describedby={hint && `${id}-hint`}
        onInput={(event) => onValue(event.currentTarget.value)}
      />
      {choices && (
        <datalist id={`${id}-choices`}>
          {choices.map((choice) => (
            <option value={choice} />
          ))}
        </datalist>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type TextProps = FieldProps & Pick<ComponentProps<'textarea'>, 'placeholder' | 'required' | 'rows' | 'autofocus'>;

export function TextField({ label, onValue, ...area }: TextProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <textarea
        {...area}
        id={id}
        dir="auto"
        onInput={(event) => onValue(event.currentTarget.value)}
        onKeyDown={submitOnShortcut}
      />
    </div>
  );
}

/** An empty field sets nothing. */
export const numberIn = (text: string) => (text.trim() === '' ? undefined : Number(text));
export const textIn = (text: string) => text.trim() || undefined;
export const listIn = (text: string) => text.split(',').flatMap((item) => textIn(item) ?? []);
