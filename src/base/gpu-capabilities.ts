/** What the compiler needs to know of a GPU. It is plain data, so it can key a cache. */
export interface GpuCapabilities {
  /** The most invocations in a workgroup, all along its first axis. */
  readonly workgroupSize: number;
  readonly workgroupBytes: number;
  /** The most storage buffers that one kernel can bind. */
  readonly storageBuffers: number;
  /** Whether buffers can be loaded and stored 8 and 16 bits at a time. */
  readonly narrowStorage: boolean;
  readonly f64: boolean;
  /** Whether it has subgroup arithmetic and election. */
  readonly subgroups: boolean;
  /** Whether its shader compiler may regroup real arithmetic, with no way to forbid it. */
  readonly regroups: boolean;
}

/** What every WebGPU device has. */
export const BASELINE_GPU: GpuCapabilities = {
  workgroupSize: 256,
  workgroupBytes: 16384,
  storageBuffers: 8,
  narrowStorage: false,
  f64: false,
  subgroups: false,
  regroups: true,
};
