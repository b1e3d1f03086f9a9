// Making a formatter is slow, and the workflow formats its budget at every step.
const dollars = (maximumFractionDigits: number) =>
  new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits });
const [CENTS, SMALL_SUMS] = [dollars(2), dollars(4)];
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

/** `$1,234.50`, `$0.21`, `$0.0042`. Money that was spent never shows as nothing. */
export function formatUsd(usd: number): string {
  if (usd > 0 && usd < 0.0001) return '<$0.0001';
  return (usd < 0.1 ? SMALL_SUMS : CENTS).format(usd);
}

/** A cost in its two parts, if some of it is an estimate. */
export function splitUsd({ usd, estimatedUsd = 0 }: { usd: number; estimatedUsd?: number }): string | undefined {
  const known = Math.max(0, Math.round((usd - estimatedUsd) * 1e9) / 1e9);
  return estimatedUsd > 0 ? `${formatUsd(known)} known, ${formatUsd(estimatedUsd)} estimated` : undefined;
}

/** For a row of a list: `$0.50`, or `$0.50 ($0.16 estimated)`. */
export const formatCost = ({ usd, estimatedUsd }: { usd: number; estimatedUsd?: number }) =>
  `${formatUsd(usd)}${estimatedUsd ? ` (${formatUsd(estimatedUsd)} estimated)` : ''}`;

/** `950`, `61.2k`, `1.25M`. */
export function formatTokens(tokens: number): string {
  return COMPACT.format(tokens).replace('K', 'k');
}

/** `0.4s`, `42s`, `3m 05s`, `26h 10m`. */
export function formatDuration(seconds: number): string {
  if (seconds < 10) return `${Number(seconds.toFixed(1))}s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole}s`;
  const [count, large, small] = whole < 3600 ? [whole, 'm', 's'] : [Math.round(whole / 60), 'h', 'm'];
  return `${Math.floor(count / 60)}${large} ${String(count % 60).padStart(2, '0')}${small}`;
}

/** An ISO time as `2026-01-02 03:04 UTC`. */
export function formatTime(iso: string): string {
  return iso.replace(/T(\d\d:\d\d)[\d:.]*Z$/, ' $1 UTC');
}
