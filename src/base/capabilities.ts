/** How a target picks lanes out of registers by indices that are known only at run time. */
export interface Permutes {
  /** The bytes that one instruction picks from. */
  readonly reach: number;
  /** The longest table that they read faster than a gather does. Scratch must have margins this wide. */
  readonly tableBytes: number;
  /** The bytes in the widest element. */
  readonly widest: number;
}

/** What the scheduler and the legalizer need to know of a target. */
export interface Capabilities {
  readonly vectorBytes: number;
  readonly vectorRegisters: number;
  /** The cache that one thread's working set should stay within. */
  readonly cacheBytes: number;
  /** Indices are computed modulo this many bits. */
  readonly addressBits: 32 | 64;
  /** The narrowest integer lanes that a machine operation has, where that is more than 8 bits. */
  readonly narrowestLanes: Readonly<Partial<Record<string, number>>>;
  readonly permutes?: Permutes;
  /** Whether a real is best clamped before it becomes an integer, since no scalar conversion saturates. */
  readonly clampsToConvert?: boolean;
  /** The widest lanes that each fixed-point idiom has. One that is not listed is spelt out in plain operations. */
  readonly idioms: Readonly<Partial<Record<string, number>>>;
}
