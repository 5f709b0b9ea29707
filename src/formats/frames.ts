/** How many luma pixels, across and down, share one sample or one block. */
export type Subsampling = readonly [across: number, down: number];

/** A grid of equal blocks. Its extents round up, so that a block covers every pixel of an odd-sized frame. */
export interface FramePlane {
  readonly subsampling: Subsampling;
  readonly elementsPerBlock: number;
}

/** Sample `(x, y)`, in the component's own resolution, is element `y * stride + x * step + offset` of its plane. */
export interface FrameComponent {
  readonly plane: number;
  readonly offset: number;
  readonly step: number;
  readonly subsampling: Subsampling;
}

export type FrameComponentName = "y" | "u" | "v" | "a";

export interface FrameFormat {
  readonly element: "u8" | "u16";
  /** An element holds a code of `bitDepth` bits, shifted left by `bitShift`. */
  readonly bitDepth: number;
  readonly bitShift: number;
  /** In address order. */
  readonly planes: readonly FramePlane[];
  readonly components: { readonly [Name in FrameComponentName]?: FrameComponent };
}

const FULL: Subsampling = [1, 1];
const QUARTER: Subsampling = [2, 2];

export const FRAME_FORMATS = {
  I420: {
    element: "u8",
    bitDepth: 8,
    bitShift: 0,
    planes: [
      { subsampling: FULL, elementsPerBlock: 1 },
      { subsampling: QUARTER, elementsPerBlock: 1 },
      { subsampling: QUARTER, elementsPerBlock: 1 },
    ],
    components: {
      y: { plane: 0, offset: 0, step: 1, subsampling: FULL },
      u: { plane: 1, offset: 0, step: 1, subsampling: QUARTER },
      v: { plane: 2, offset: 0, step: 1, subsampling: QUARTER },
    },
  },
  NV12: {
    element: "u8",
    bitDepth: 8,
    bitShift: 0,
    planes: [
      { subsampling: FULL, elementsPerBlock: 1 },
      { subsampling: QUARTER, elementsPerBlock: 2 },
    ],
    components: {
      y: { plane: 0, offset: 0, step: 1, subsampling: FULL },
      u: { plane: 1, offset: 0, step: 2, subsampling: QUARTER },
      v: { plane: 1, offset: 1, step: 2, subsampling: QUARTER },
    },
  },
} as const satisfies Record<string, FrameFormat>;

export type FrameFormatName = keyof typeof FRAME_FORMATS;

export function isFrameFormatName(name: unknown): name is FrameFormatName {
  return typeof name === "string" && Object.hasOwn(FRAME_FORMATS, name);
}

/** Where a plane lies in a frame's data, in elements. */
export interface PlanePlacement {
  readonly offset: number;
  readonly stride: number;
  readonly rows: number;
}

/** The default layout: the planes one after another, with no padding. */
export function packPlanes(
  format: FrameFormat,
  width: number,
  height: number,
): { planes: PlanePlacement[]; length: number } {
  let length = 0;
  const planes = format.planes.map(({ subsampling: [across, down], elementsPerBlock }) => {
    const stride = Math.ceil(width / across) * elementsPerBlock;
    const placement = { offset: length, stride, rows: Math.ceil(height / down) };
    length += stride * placement.rows;
    return placement;
  });
  return { planes, length };
}
