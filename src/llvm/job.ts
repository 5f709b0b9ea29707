/** What the compiling process is told. It reads IR from its standard input, and writes the object to its output. */
export interface Job {
  readonly library: string;
  readonly triple: string;
  readonly cpu: string;
  readonly features: string;
  readonly passes: string;
}

/** What it writes first. A failure before this is the fault of libLLVM or the machine, whatever the IR. */
export const READY = "ready\n";
