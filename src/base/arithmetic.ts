/** 1, 2, 4 and so on. */
export function isPowerOfTwo(value: number): boolean {
  return value >= 1 && Number.isFinite(value) && 2 ** Math.round(Math.log2(value)) === value;
}

export function nextPowerOfTwo(value: number): number {
  let power = 1;
  while (power < value) power *= 2;
  return power;
}

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}
