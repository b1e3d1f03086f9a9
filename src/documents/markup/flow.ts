import { continued, joinBlocks, paragraph, table } from './blocks.js';
import { joinRuns, type Run } from './runs.js';

/** Where a table cell ends on the right, and whether it continues the merged cell above it. */
export interface CellShape {
  right: number;
  continues?: boolean;
}

interface Row {
  cells: string[];
  shapes: CellShape[];
}

/** Edges this close, in twentieths of a point, belong to one column. */
const EDGE_TOLERANCE = 40;

/** Rows list only the cells that they have, so a cell's column is found from its edges. */
function alignRows(rows: Row[]): string[][] {
  const edges = [...new Set(rows.flatMap(({ shapes }) => shapes.map(({ right }) => right)))]
    .sort((a, b) => a - b)
    .filter((edge, at, all) => at === 0 || edge - (all[at - 1] ?? 0) > EDGE_TOLERANCE);
  const isRegular = rows.every(({ cells }) => cells.length === rows[0]?.cells.length);
  const grid: string[][] = [];
  for (const { cells, shapes } of rows) {
    const line: string[] = [];
    for (const [index, text] of cells.entries()) {
      const shape = shapes[index];
      line.push(shape?.continues && !text ? continued(grid.at(-1), line.length) : text);
      const columns = shape && !isRegular ? edges.filter((edge) => edge <= shape.right).length : 0;
      while (line.length < columns) line.push('');
    }
    grid.push(line);
  }
  return grid;
}

/** Builds the text of rtf and doc files, which are a stream of runs with marks that end paragraphs, cells and rows. */
export class Flow {
  #runs: Run[] = [];
  #cell: string[] = [];
  #cells: string[] = [];
  #rows: Row[] = [];
  readonly #blocks: string[] = [];

  add(run: Run): void {
    this.#runs.push(run);
  }

  endParagraph(inTable: boolean, layout?: Parameters<typeof paragraph>[1]): void {
    const text = paragraph(joinRuns(this.#runs), layout);
    this.#runs = [];
    if (inTable) {
      this.#cell.push(text);
      return;
    }
    if (this.#cell.length) this.endCell();
    if (this.#cells.length) this.endRow([]);
    this.#blocks.push(table(alignRows(this.#rows)), text);
    this.#rows = [];
  }

  /** Call `endParagraph` first. */
  endCell(): void {
    this.#cells.push(joinBlocks(this.#cell));
    this.#cell = [];
  }

  endRow(shapes: CellShape[]): void {
    this.#rows.push({ cells: this.#cells, shapes });
    this.#cells = [];
  }

  finish(): string {
    this.endParagraph(false);
    return joinBlocks(this.#blocks);
  }
}
