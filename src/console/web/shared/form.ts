import { useState } from 'preact/hooks';
import { useAction } from './hooks.js';
import type { Labels } from './wording.js';

interface Draft<Values> {
  values: Values;
  /** From the first press until a reply says that the order was taken. */
  key?: string;
}

type TextFields<Values> = { [Name in keyof Values]: string extends Values[Name] ? Name : never }[keyof Values];

const readDraft = <Values>(name: string): Draft<Values> | null =>
  JSON.parse(sessionStorage.getItem(`form:${name}`) ?? 'null');

function writeDraft(name: string, draft: Draft<unknown> | undefined): void {
  sessionStorage.removeItem(`form:${name}`);
  try {
    if (draft) sessionStorage.setItem(`form:${name}`, JSON.stringify(draft));
  } catch {
    // It is too large to store, so none of it comes back after a reload.
  }
}

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/**
 * A form whose every field outlasts Back and a reload, and whose order is carried out once however often it is sent.
 * Give its component a `key` if `name` can change. `labels` puts the server's refusals in the form's own words.
 */
export function useForm<Values extends object>(name: string, initial: Values, labels?: Labels) {
  const [form] = useState(() => {
    const stored = readDraft<Values>(name);
    return { values: { ...initial, ...stored?.values }, key: stored?.key };
  });
  const [, redraw] = useState({});
  const { busy, error, perform } = useAction(labels);

  function save(change: Partial<Draft<Values>>): void {
    Object.assign(form, change);
    writeDraft(name, form.key || form.values !== initial ? form : undefined);
    redraw({});
  }
  const set = (change: Partial<Values>) => save({ values: { ...form.values, ...change } });
  const clear = () => save({ values: initial, key: undefined });

  return {
    values: form.values,
    busy,
    error,
    set,
    clear,
    /** The props of a `Field`. */
    bind: (field: TextFields<Values>) => ({
      value: form.values[field] as string,
      onValue: (value: string) => set({ [field]: value } as Partial<Values>),
    }),
    /** The form's handler. `send` passes its key to `post` or `order`. Then the form is emptied, unless typed in since. */
    submit: <Reply>(send: (key: string) => Promise<Reply>, onSent?: (reply: Reply, left: Values) => unknown) =>
      perform(async () => {
        const { values, key = newKey() } = form;
        save({ key });
        const reply = await send(key);
        save({ values: form.values === values ? initial : form.values, key: undefined });
        await onSent?.(reply, form.values);
      }),
  };
}

export type Form<Values extends object> = ReturnType<typeof useForm<Values>>;
