// What payloads and the state hold about calls that the API loses. Histories hold these too, so they can only grow.
import type { ModelOutcome, ModelRequest, ToolOutcome, ToolRequest } from './protocol.js';
import type { Trouble } from './state.js';

export type ModelCall = ModelRequest & {
  /** It only tests whether the API answers. Its outcome is never a reply. */
  probe?: true;
};

export type ModelCallOutcome = ModelOutcome & {
  /** The API or the way to it lost the call, and not a worker's death or an order. */
  dropped?: true;
  /** It was a probe, and had its reply. */
  answered?: true;
};

export type PaidToolRequest = ToolRequest & {
  /** No money is set aside, because the API keeps losing the helper's calls. */
  helperRests?: true;
};

export type PaidToolOutcome = ToolOutcome & {
  /** True if the API lost its call to the helper model, and false if it replied. */
  dropped?: boolean;
};

interface Losses {
  /** Calls in a row that the API lost. */
  losses?: number;
  /** The same for the helper model, and when it may next be called. */
  helper?: { losses: number; restsUntil: number };
}

export const lossesIn = ({ trouble }: { trouble: Trouble }): Trouble & Losses => trouble;
