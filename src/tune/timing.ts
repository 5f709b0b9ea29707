/** The milliseconds of each call of `action`, shortest first, from at least `leastCalls` calls and `leastMs`. */
export async function timeCalls(
  action: () => Promise<unknown>,
  leastMs: number,
  leastCalls: number,
): Promise<number[]> {
  const times: number[] = [];
  for (const end = performance.now() + leastMs; times.length < leastCalls || performance.now() < end; ) {
    const start = performance.now();
    await action();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b);
}

export function medianOf(sorted: readonly number[]): number {
  return sorted[sorted.length >> 1];
}
