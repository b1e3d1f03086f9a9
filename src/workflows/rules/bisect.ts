/** The largest whole number from `low` to `high` that fits, or `low` if none does. What fits must come first. */
export function largestThat(low: number, high: number, fits: (candidate: number) => boolean): number {
  if (high <= low) return low;
  if (fits(high)) return high;
  let [good, bad] = [low, high];
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (fits(middle)) good = middle;
    else bad = middle;
  }
  return good;
}

/** The largest equal cut that keeps the total of `sizes` within `room`. Small items leave their share to large ones. */
export function fairShare(sizes: number[], room: number): number {
  const total = (cap: number) => sizes.reduce((sum, size) => sum + Math.min(size, cap), 0);
  return largestThat(0, Math.max(0, ...sizes), (cap) => total(cap) <= room);
}
