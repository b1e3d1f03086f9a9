// What a release declares: its exports with their options, methods and fields, and its commands with their flags.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { API, SignatureKind, SymbolFlags, TypeFlags } from 'typescript/sync';

/** A run's stored state passes through the workflow's input and result. The stored runs guard its format. */
const STORED_STATE = ['state', 'checkpoint'];
const CONTAINERS = ['Array', 'ReadonlyArray', 'Promise', 'AsyncGenerator'];
const isOurs = ({ declarations }) => declarations.some(({ path }) => !path.includes('/node_modules/'));
const isPrivate = ({ declarations }) => /^private\b/.test(declarations[0].resolve().getText());

function addTypes(surface, checker, exported) {
  function addType(name, type, parents) {
    if (type.flags & TypeFlags.Union) {
      for (const member of type.getTypes()) addType(name, member, parents);
    } else if (type.flags & (TypeFlags.Object | TypeFlags.Intersection)) {
      addObject(name, type, parents);
    } else {
      surface.add(name, type.flags & TypeFlags.TypeParameter ? 'generic' : checker.typeToString(type));
    }
  }

  function addObject(name, type, parents) {
    const inside = [...parents, type];
    const container = CONTAINERS.find((each) => each === type.getSymbol()?.name);
    const signatures = checker.getSignaturesOfType(type, SignatureKind.Call);
    surface.add(name, container ?? (signatures.length > 0 ? 'function' : 'object'));
    if (parents.includes(type)) return;
    if (container) return addType(`${name}<>`, checker.getTypeArguments(type)[0], inside);
    // A class is listed once, under its own name.
    if (parents.length > 0 && type.getSymbol()?.flags & SymbolFlags.Class) return;
    for (const signature of signatures) {
      for (const [index, parameter] of signature.getParameters().entries()) {
        addType(`${name}(${index})`, checker.getTypeOfSymbol(parameter), inside);
      }
      addType(`${name}()`, signature.getReturnType(), inside);
    }
    for (const { valueType } of checker.getIndexInfosOfType(type)) addType(`${name}.*`, valueType, inside);
    for (const member of checker.getPropertiesOfType(type)) {
      if (!isOurs(member) || isPrivate(member) || STORED_STATE.includes(member.name)) continue;
      const key = member.name.replace(/^__(@\w+)@\d+$/, '$1');
      addType(`${name}.${key}`, checker.getTypeOfSymbol(member), inside);
    }
  }

  for (const { name, symbol } of exported) {
    const isType = symbol.flags & SymbolFlags.Type;
    addType(name, isType ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol), []);
  }
}

export function addDeclaredTypes(surface, { entries }) {
  const folder = mkdtempSync(join(tmpdir(), 'dogged-types-'));
  const project = join(folder, 'tsconfig.json');
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2023' };
  writeFileSync(project, JSON.stringify({ compilerOptions, files: entries.map(({ types }) => types) }));
  const api = new API({ cwd: folder });
  try {
    const [{ program, checker }] = api.createSnapshot({ openProjects: [project] }).getProjects();
    const exported = entries.flatMap(({ name, types }) =>
      checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(types))).map((symbol) => ({
        name: `type ${name} ${symbol.name}`,
        symbol: symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
      })),
    );
    addTypes(surface, checker, exported);
  } finally {
    api.close();
    rmSync(folder, { recursive: true });
  }
}

export async function addExports(surface, release) {
  for (const { name: entry } of release.entries) {
    for (const [name, value] of Object.entries(await release.load(entry))) {
      surface.add(`export ${entry} ${name}`, typeof value);
    }
  }
}

export function addCommands(surface, parent, prefix = 'command') {
  for (const command of parent.commands) {
    const name = `${prefix} ${command.name()}`;
    surface.add(name);
    // Each way to give an argument or a flag counts as a type, so that allowing more is no break.
    for (const [index, { required }] of command.registeredArguments.entries()) {
      surface.add(`${name} argument ${index + 1}`, 'given', ...(required ? [] : ['left out']));
    }
    for (const { long, required, optional, mandatory, argChoices, envVar } of command.options) {
      const values = required || optional ? (argChoices ?? ['a value']) : [];
      const ways = [!required && 'no value', !mandatory && 'left out', envVar && `from ${envVar}`];
      surface.add(`${name} ${long}`, ...values, ...ways.filter(Boolean));
    }
    addCommands(surface, command, name);
  }
}
