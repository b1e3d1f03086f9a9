// Which of a release's names are promised: those that its user docs show, less those that the changelog retires.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const WORD = /[A-Za-z_][\w-]*/g;
/** `help` shows every command and flag, and a script can test any exit code. */
const ALWAYS = /^(command|exit code) /;
/** What the recorder puts before a name. A class's members count even where the docs only show an instance. */
const LABEL = /^(type client (Dogged|RunHandle|Schedules)\b|(type|export) \w+|(json|result) [^.[]+|signal|workflow)/;

/** The words of a checkout's user docs and examples. A flag also stands for its option, in camel case. */
export function documentedWords(checkout) {
  const read = (folder, pattern) =>
    readdirSync(join(checkout, folder))
      .filter((name) => pattern.test(name) && name !== 'architecture.md')
      .map((name) => readFileSync(join(checkout, folder, name), 'utf8'));
  const text = [...read('.', /^README\.md$/), ...read('docs', /\.md$/), ...read('examples', /\.[jt]s$/)].join(' ');
  const options = text
    .match(/(?<=--)[a-z][\w-]+/g)
    .map((flag) => flag.replace(/-(\w)/g, (_, first) => first.toUpperCase()));
  return [...new Set([...text.match(WORD), ...options])].sort();
}

/** The code spans before the colon of each item under a heading "Retired", as in: - `dogged run --old`: use… */
export function retiredNames(changelog) {
  const sections = changelog.split(/^#+ /m).filter((section) => section.startsWith('Retired'));
  const items = sections.flatMap((section) => section.match(/^- (`[^`]+`|[^`:])*/gm) ?? []);
  return items
    .flatMap((item) => item.match(/`[^`]+`/g) ?? [])
    .map((span) => span.slice(1, -1).replace(/^dogged /, 'command '));
}

/** The part of a released surface that must still be there. What lies inside a retired name goes with it. */
export function promised(released, words, retired) {
  const shown = new Set(words);
  const isShown = (name) =>
    (name.replace(LABEL, '').replace(/@\w+/g, '').match(WORD) ?? []).every((word) => shown.has(word));
  const spaced = (name) => ` ${name.match(/[\w-]+/g).join(' ')} `;
  const isRetired = (name) => retired.some((old) => spaced(name).includes(spaced(old)));
  return Object.fromEntries(
    Object.entries(released).filter(([name]) => (ALWAYS.test(name) || isShown(name)) && !isRetired(name)),
  );
}
