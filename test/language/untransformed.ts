// Helpers with no directive, which would misread a per-pixel value.

export const isDark = (value) => (value === 0 ? 1 : 0);
export const firstOf = (holder) => holder.list[0];
export const callWithOrigin = (read) => (read(0, 0) ? 1 : 0);
export const isNarrow = (picture) => picture.width === 1;
export const emptyList = () => [0];
export const keep = (_list) => undefined;
export const clear = (list) => list.fill(0);
export const twice = (filter, source) => filter(filter(source));
