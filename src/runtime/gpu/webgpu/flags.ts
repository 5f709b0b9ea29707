// WebGPU's flags, which Dawn does not make global.

export const BUFFER = { mapRead: 1, copyFrom: 4, copyTo: 8, uniform: 64, storage: 128, queryResolve: 512 } as const;
export const TEXTURE = { copyFrom: 1, copyTo: 2, sampled: 4, storage: 8, attachment: 16 } as const;
export const COMPUTE_STAGE = 4;
export const MAP_READ = 1;

/** A copy of several rows between a buffer and a texture needs them to lie a multiple of this many bytes apart. */
export const ROW_ALIGNMENT = 256;
