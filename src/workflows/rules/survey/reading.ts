// What a survey's workflow and its reader exchange. Histories hold these, so they can gain optional fields but never change.

import type { Citation } from '../../../schema/citation.js';
import type { Effort, Model } from '../../../schema/model.js';
import type { CellCheck, Review } from '../../../schema/names.js';
import type { SurveyColumn } from '../../../schema/survey.js';
import type { Funds } from '../budget/ceilings.js';

/** Files under the root, by default all, or the rows of one table there. */
export interface ItemSource {
  files?: string;
  rows?: string;
}

/** What is asked of each item, and of which model. */
export interface Questions {
  columns: SurveyColumn[];
  model: Model;
  effort?: Effort;
  /** The user's own words on the survey as a whole. */
  brief?: string;
  /** Absent if there is no review. */
  review?: { model: Model; instruction: string };
}

export interface Item {
  path: string;
  /** For a table's row: its number as a spreadsheet shows it. */
  row?: number;
  /** Of the file's bytes, or the row's headings and values. Items with the same hash have the same cells. Empty if a sample left it out. */
  hash: string;
  /** The size of its text. 0 with a `problem`. */
  bytes: number;
  /** How many of its pages have no usable text, so that a model must look at them. */
  looks?: number;
  /** Why it cannot be read. It needs no activity: its row is `unreadRow`. */
  problem?: string;
}

export const itemName = ({ path, row }: Pick<Item, 'path' | 'row'>) => (row === undefined ? path : `${path}:${row}`);

/** What reading an item takes. With `worst` it is always finished; with `least` each window is read, if nothing else. */
export interface ItemCost {
  tokens: number;
  likely: Funds;
  least: Funds;
  worst: Funds;
}

/** A citation without what its row says already. It is verified unless it has a `problem`. */
export interface Proof
  extends Pick<
    Citation,
    'context' | 'highlight' | 'page' | 'sheet' | 'row' | 'heading' | 'ocr' | 'seen' | 'problem' | 'nearest'
  > {
  /** Absent if it is the highlighted part of `context`. */
  quote?: string;
  /** Absent for a table's row. */
  line?: number;
}

export type CellValue = string | number | boolean | string[] | null;

export interface ReadCell {
  value: CellValue;
  check: CellCheck;
  /** Why it is flagged or unknown, or where what was not found may yet be. */
  problem?: string;
  review?: Review;
  /** The values that other parts of the item gave. Their quotes are among `proofs`. */
  others?: CellValue[];
  proofs?: Proof[];
}

/** It names no item, so that it can stand for each identical one. */
export interface ReadRow {
  status: 'read' | 'partial' | 'unreadable';
  reason?: string;
  /** The `contentHash` of the file that was read. */
  version?: string;
  /** In the order of the columns that were asked. */
  cells: ReadCell[];
  /** A call failed or could not be paid for, so `extend` should read it again. */
  unfinished?: true;
}

/** With `overflowed`, the request was too long for the model. With `passing`, another try may do better. */
export type Reply = { text: string } | { problem: string; cut?: true; overflowed?: true; passing?: true };

/** The replies that an item's reading has had, by their requests' fingerprints. A later try does not pay for them again. */
export type Replies = Record<string, Reply>;
