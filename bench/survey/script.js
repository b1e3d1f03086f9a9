// Scripted models for a survey.
import { setTimeout as sleep } from 'node:timers/promises';
import { CONCLUSION, lastSentence } from './collection.js';

const NAME_CHARS = 40;

/** Letters and digits alone, so that whether a clause is in a text does not rest on the checks that are measured. */
export const bare = (text) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^(?:--- page .* ---|\[margin] .*)$/gm, '')
    .replace(/[^\p{L}\p{N}]/gu, '');

/** A label such as `______` has nothing to find. */
export const holds = (letters, clause) => bare(clause) !== '' && letters.includes(bare(clause));

export const shownIn = ({ userText }) => userText.slice(userText.indexOf('\n\n') + 2);

/** A short clause, such as a party's name, is its own value. */
const cellOf = (quotes) => ({
  value: quotes.length > 0 ? quotes.map((quote) => (quote.length <= NAME_CHARS ? quote : 'Yes')) : null,
  quotes,
});

/** Gives a labelled clause, as its labeller typed it, only when it is shown it. It never corrects one. */
export function labelledModel({ columns, texts, labels }) {
  const whole = new Map([...texts].map(([item, text]) => [text, item]));
  return (turn) => {
    const shown = shownIn(turn);
    const item = whole.get(shown) ?? [...texts].find(([, text]) => text.includes(shown))?.[0];
    const letters = bare(shown);
    const clauses = (name) => labels.get(item)?.[name]?.clauses.filter((clause) => holds(letters, clause)) ?? [];
    return JSON.stringify(Object.fromEntries(columns.map(({ name }) => [name, cellOf(clauses(name))])));
  };
}

export const concludingModel = (ms) => async (turn) => {
  if (ms > 0) await sleep(ms);
  return JSON.stringify({ [CONCLUSION.name]: cellOf([lastSentence(shownIn(turn))]) });
};
