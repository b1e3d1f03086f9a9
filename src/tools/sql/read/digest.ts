import type { Row } from './grid.js';
import type { DecimalMark } from './numbers.js';
import { addCell, newSurvey, type Reading, readCell, type Survey } from './survey.js';

/** Ordinary rows that follow each other, with each column's sum under either decimal mark. */
export interface Stretch {
  count: number;
  sums: Record<DecimalMark, number[]>;
}

/** A table is held whole up to this many cells, and so is the start of a larger one. */
const HEAD_CELLS = 200_000;
/** After that, only rows of an unusual shape are. */
const ODD_CELLS = 1_000_000;
const TAIL_ROWS = 200;
const RARE_ROWS = 100;
const ODD_SHARE = 0.35;
const SHAPES = 2 ** 16;
const SHAPE_CODES = { empty: 1, number: 2, date: 3, text: 4 };

function shapeOf(readings: Reading[]): number {
  let shape = 0;
  for (const { kind, label } of readings)
    shape = (shape * 31 + (label ? 5 + label.length : SHAPE_CODES[kind])) % SHAPES;
  return shape;
}

/** What must be known of a table to tell its data from the rest, in memory that does not grow with it. */
export class Digest {
  readonly entries: (Row | Stretch)[] = [];
  /** Of the rows in stretches. The caller adds those others that prove to be data. */
  readonly surveys: Survey[] = [];
  readonly #shapes = new Uint32Array(SHAPES);
  readonly #merged = new Set<number>();
  readonly #tail: Row[] = [];
  #seen = 0;
  #cells = 0;

  /** Rows in `held` are never merged. `onMerge` is the last sight of each row that is. */
  constructor(
    private readonly held: Set<number>,
    private readonly onMerge: (row: Row) => void,
  ) {}

  add(rows: Row[]): void {
    for (const row of rows) this.#tail.push(row);
    for (const row of this.#tail.splice(0, Math.max(0, this.#tail.length - TAIL_ROWS))) this.#take(row);
  }

  end(): void {
    this.entries.push(...this.#tail.splice(0));
  }

  survey(row: Row, surveys = this.surveys, readings = row.cells.map(readCell)): void {
    while (surveys.length < readings.length) surveys.push(newSurvey());
    for (let at = 0; at < readings.length; at++) addCell(surveys[at] as Survey, readings[at] as Reading, row);
  }

  /** Whether rows of this shape were merged, and so never judged. */
  mayHaveMore(row: Row): boolean {
    return this.#merged.has(shapeOf(row.cells.map(readCell)));
  }

  #take(row: Row): void {
    const readings = row.cells.map(readCell);
    const shape = shapeOf(readings);
    const alike = (this.#shapes[shape] ?? 0) + 1;
    this.#shapes[shape] = alike;
    this.#seen++;
    const room = alike <= RARE_ROWS ? ODD_CELLS * 1.5 : alike < this.#seen * ODD_SHARE ? ODD_CELLS : HEAD_CELLS;
    if (this.#cells < room || this.held.has(row.number) || row.formulas) {
      // Long text counts for more.
      for (const cell of row.cells) this.#cells += typeof cell === 'string' ? 1 + (cell.length >> 6) : 1;
      // A piece of a string keeps the whole of it alive.
      this.entries.push(this.#merged.size > 0 ? structuredClone(row) : row);
      return;
    }
    this.#merged.add(shape);
    this.onMerge(row);
    this.survey(row, this.surveys, readings);
    let stretch = this.entries.at(-1);
    if (!stretch || 'cells' in stretch) {
      stretch = { count: 0, sums: { '.': [], ',': [] } };
      this.entries.push(stretch);
    }
    stretch.count++;
    const { '.': points, ',': commas } = stretch.sums;
    for (let at = 0; at < readings.length; at++) {
      const { point, comma } = readings[at] as Reading;
      points[at] = (points[at] ?? 0) + point;
      commas[at] = (commas[at] ?? 0) + comma;
    }
  }
}
