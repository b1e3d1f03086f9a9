import type { ToolOutput } from '../../../schema/tool-output.js';
import { webAddressesIn } from '../../../workflows/rules/addresses.js';

/** The web addresses that stood in what a run was shown. */
export class LinkTally {
  private readonly given = new Set<string>();

  add(addresses: string[] = []): void {
    for (const address of addresses) this.given.add(address);
  }

  /** A computed value, a sub-agent's report and an echo of the arguments can all be the model's own words. */
  addOutput({ origin, text }: Pick<ToolOutput, 'origin' | 'text'>, args?: unknown): void {
    if (origin?.kind === 'computed' || origin?.kind === 'quotes') return;
    const written = new Set(webAddressesIn(JSON.stringify(args) ?? ''));
    this.add(webAddressesIn(text).filter((address) => !written.has(address)));
  }

  within(answer: string | null): string[] {
    return [...new Set(webAddressesIn(answer ?? ''))].filter((address) => this.given.has(address));
  }
}
