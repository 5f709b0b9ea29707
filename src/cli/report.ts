export function warn(message: string): void {
  console.error(`calotype: warning: ${message}`);
}

export function note(message: string): void {
  console.error(`calotype: ${message}`);
}

export function milliseconds(value: number): string {
  return `${Number(value.toPrecision(3))} ms`;
}
