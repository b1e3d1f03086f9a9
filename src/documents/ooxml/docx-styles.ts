import { type Level, ListCounter } from '../markup/numbering.js';
import { MIN_RAISE, type Style } from '../markup/runs.js';
import { child, children, descendants, setting, type XmlElement } from '../markup/xml.js';
import { isTrue, type Part } from './part.js';

const MAX_INHERITANCE = 20;
const POSITIONS: Record<string, Style['position']> = { superscript: 'super', subscript: 'sub' };

const indexBy = (elements: XmlElement[], key: string) =>
  new Map(elements.map((element) => [element.attributes[key], element]));

function readLevel(level: XmlElement): Level {
  return {
    format: descendants(level, 'numFmt').at(-1)?.attributes.val ?? 'decimal',
    pattern: setting(level, 'lvlText') ?? '',
    start: Number(setting(level, 'start') ?? 0),
  };
}

/** Resolves a Word document's styles, and counts its numbered paragraphs as they are met. */
export class WordStyles {
  readonly #styles: Map<string | undefined, XmlElement>;
  readonly #lists: Map<string | undefined, XmlElement>;
  readonly #definitions: Map<string | undefined, XmlElement>;
  /** Lists that have one definition go on from each other's numbers. */
  readonly #counters = new Map<XmlElement, ListCounter>();
  readonly #restarted = new Set<XmlElement | undefined>();

  constructor(document: Part) {
    const numbering = document.related('numbering')[0]?.root;
    this.#styles = indexBy(children(document.related('styles')[0]?.root, 'style'), 'styleId');
    this.#lists = indexBy(children(numbering, 'num'), 'numId');
    this.#definitions = indexBy(children(numbering, 'abstractNum'), 'abstractNumId');
  }

  /** A style and those that it is based on, nearest first. */
  #lineage(id: string | undefined): XmlElement[] {
    const found: XmlElement[] = [];
    let style = id && this.#styles.get(id);
    while (style && found.push(style) < MAX_INHERITANCE) style = this.#styles.get(setting(style, 'basedOn') ?? '');
    return found;
  }

  runStyle(run: XmlElement, paragraph: XmlElement): Style {
    const styleIds = [setting(run, 'rPr', 'rStyle'), setting(paragraph, 'pPr', 'pStyle')];
    const sources = [run, ...styleIds.flatMap((id) => this.#lineage(id))];
    const properties = sources.flatMap((source) => children(child(source, 'rPr')));
    const find = (wanted: string) => properties.find(({ name }) => name === wanted)?.attributes;
    const isOn = (name: string) => Boolean(find(name)) && isTrue(find(name)?.val ?? '1');
    return {
      position: Number(find('position')?.val) >= MIN_RAISE ? 'super' : POSITIONS[find('vertAlign')?.val ?? ''],
      struck: isOn('strike') || isOn('dstrike'),
      hidden: isOn('vanish'),
      font: find('rFonts')?.ascii,
    };
  }

  /** Call it once for each paragraph, in order. */
  layout(paragraph: XmlElement): { heading: number; label: string; depth: number } {
    const styles = this.#lineage(setting(paragraph, 'pPr', 'pStyle'));
    const inherited = (...path: string[]) =>
      [paragraph, ...styles].map((source) => setting(source, 'pPr', ...path)).find((value) => value !== undefined);
    const name = setting(styles[0], 'name') ?? '';
    const outline = Number(inherited('outlineLvl') ?? 9);
    const heading = Number(/^heading (\d)$/i.exec(name)?.[1] ?? (/^title$/i.test(name) ? 1 : (outline + 1) % 10));
    const depth = Number(inherited('numPr', 'ilvl') ?? 0);
    const isRemoved = child(paragraph, 'pPr', 'rPr', 'del') ?? child(paragraph, 'pPr', 'rPr', 'moveFrom');
    const list = isRemoved ? undefined : this.#lists.get(inherited('numPr', 'numId') ?? '');
    return { heading, depth, label: list ? this.#nextLabel(list, depth) : '' };
  }

  #definition(list: XmlElement): XmlElement | undefined {
    const own = this.#definitions.get(setting(list, 'abstractNumId'));
    const link = setting(own, 'numStyleLink');
    return link ? [...this.#definitions.values()].find((other) => setting(other, 'styleLink') === link) : own;
  }

  #nextLabel(list: XmlElement, depth: number): string {
    const definition = this.#definition(list);
    if (!definition) return '';
    const overrides = indexBy(children(list, 'lvlOverride'), 'ilvl');
    const stored = indexBy([...children(definition, 'lvl'), ...descendants(list, 'lvl')], 'ilvl');
    // In legal numbering, the section under Article IV is 4.1.
    const isLegal = child(stored.get(`${depth}`), 'isLgl');
    const levels = Array.from({ length: 9 }, (_, at) => {
      const element = stored.get(`${at}`);
      const level = element && readLevel(element);
      return level && isLegal && !level.format.startsWith('decimal') ? { ...level, format: 'decimal' } : level;
    });
    const override = overrides.get(`${depth}`);
    const restartAt = this.#restarted.has(override) ? undefined : setting(override, 'startOverride');
    this.#restarted.add(override);
    const counter = this.#counters.get(definition) ?? new ListCounter();
    this.#counters.set(definition, counter);
    return counter.next(levels, depth, restartAt === undefined ? undefined : Number(restartAt));
  }
}
