/** The longest side of an image or array. */
export const MAX_EXTENT = 2 ** 23;

/** A buffer holds fewer elements than this. */
export const MAX_ELEMENTS = 2 ** 31;

/** Where a rounded real saturates when it serves as a coordinate. */
export const MAX_COORDINATE = 2 ** 30;
