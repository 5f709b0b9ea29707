/** A place in the user's source. Lines and columns count from 1. */
export interface Site {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** A refusal as plain data, so that a compiled pipeline can carry the ones that it may raise later. */
export interface Refusal {
  /** Stable, in kebab case: programs and tests match on it. */
  readonly code: string;
  readonly message: string;
  readonly remedy: string;
  readonly site?: Site;
  readonly stage?: string;
}

/** Every refusal of a program, an argument or a file. */
export class CalotypeError extends Error {
  override readonly name = "CalotypeError";
  readonly code: string;
  readonly remedy: string;
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  readonly stage?: string;

  constructor({ code, message, remedy, site, stage }: Refusal, options?: ErrorOptions) {
    const place = [site && `at ${site.file}:${site.line}:${site.column}`, stage && `in stage ${stage}`].filter(Boolean);
    super([message, place.join(", "), remedy].filter(Boolean).join("\n  "), options);
    this.code = code;
    this.remedy = remedy;
    this.file = site?.file;
    this.line = site?.line;
    this.column = site?.column;
    this.stage = stage;
  }
}

/** Reports a broken invariant of the compiler, as opposed to a fault in the user's program. */
export function bug(message: string): never {
  throw new CalotypeError({
    code: "internal",
    message: `Internal error: ${message}.`,
    remedy: "This is a fault in calotype. Please report it with the pipeline that caused it.",
  });
}
