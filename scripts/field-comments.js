// The compiler leaves the comments on a zod schema's fields out of its declaration. Editors show them, so they are put back.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const filesIn = (folder, ending) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(ending) ? join(folder, name) : []));

/** By the name of a schema: the comments on its own fields, and the schemas that it takes fields from. */
function readSchemas(folder) {
  const statements = filesIn(folder, '.ts').flatMap((file) => readFileSync(file, 'utf8').split(/^(?:export )?const /m));
  return new Map(
    statements.map((text) => {
      const [statement] = text.split(/;$/m);
      const comments = [...statement.matchAll(/(\/\*\*[\s\S]*?\*\/)\s+(\w+):/g)].map(([, text, key]) => [key, text]);
      return [/^\w*/.exec(statement)[0], { comments, bases: statement.match(/(?<== |\.\.\.)\w+(?=\s*\.)/g) ?? [] }];
    }),
  );
}

/** The fields of the object that a declaration opens on this line, as `[key, line]`. */
function fieldsBelow(lines, start) {
  if (!lines[start].endsWith('ZodObject<{')) return [];
  const indent = /^ */.exec(lines[start])[0];
  const end = lines.findIndex((line, index) => index > start && line.startsWith(`${indent}}`));
  return lines.slice(start, end).flatMap((line, offset) => {
    const key = new RegExp(`^${indent} {4}(\\w+):`).exec(line)?.[1];
    return key ? [[key, start + offset]] : [];
  });
}

const keysOf = (fields) => String(fields.map(([key]) => key).sort());

export function restoreFieldComments(sources, declarations) {
  const schemas = readSchemas(sources);
  const commentsOn = (name) => {
    const { comments = [], bases = [] } = schemas.get(name) ?? {};
    return [...bases.flatMap(commentsOn), ...comments];
  };
  const files = filesIn(declarations, '.d.ts').map((file) => ({ file, lines: readFileSync(file, 'utf8').split('\n') }));
  // A schema is spelled out again wherever another holds it, and is known there by its keys.
  const byKeys = new Map();
  for (const { lines } of files) {
    for (const [index, line] of lines.entries()) {
      const name = /declare const (\w+): z\.ZodObject<\{$/.exec(line)?.[1];
      if (name) byKeys.set(keysOf(fieldsBelow(lines, index)), new Map(commentsOn(name)));
    }
  }
  for (const { file, lines } of files) {
    const restored = [...lines];
    for (const fields of lines.map((_, index) => fieldsBelow(lines, index))) {
      for (const [key, at] of fields) {
        const comment = byKeys.get(keysOf(fields))?.get(key);
        if (comment) restored[at] = lines[at].replace(/^ +/, (indent) => `${indent}${comment}\n${indent}`);
      }
    }
    writeFileSync(file, restored.join('\n'));
  }
}
