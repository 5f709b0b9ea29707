import type { Scalar } from "../base/meaning.ts";

const PAGE = 16;

type Level = Map<Scalar, unknown>;

/** A sparse map from integer points of one rank. Neighbours along the first axis share a page, to save memory. */
export class Grid<Item> {
  private readonly root: Level = new Map();

  get(point: readonly Scalar[]): Item | undefined {
    return this.pageOf(point)[slotOf(point)];
  }

  set(point: readonly Scalar[], item: Item): void {
    this.pageOf(point)[slotOf(point)] = item;
  }

  private pageOf(point: readonly Scalar[]): (Item | undefined)[] {
    let level = this.root;
    for (let axis = point.length - 1; axis > 0; axis--) {
      let inner = level.get(point[axis]) as Level | undefined;
      if (inner === undefined) {
        inner = new Map();
        level.set(point[axis], inner);
      }
      level = inner;
    }
    const first = point.length > 0 ? point[0] : 0;
    const key = typeof first === "number" ? Math.floor(first / PAGE) : first;
    let page = level.get(key) as Item[] | undefined;
    if (page === undefined) {
      page = new Array(PAGE);
      level.set(key, page);
    }
    return page;
  }
}

function slotOf(point: readonly Scalar[]): number {
  return point.length > 0 && typeof point[0] === "number" ? point[0] & (PAGE - 1) : 0;
}

/** Every point with `from <= point < to`, the first axis fastest. The one array is reused. */
export function* pointsOf(from: readonly number[], to: readonly number[]): Generator<readonly number[], void> {
  if (from.some((start, axis) => start >= to[axis])) return;
  const point = [...from];
  for (;;) {
    yield point;
    let axis = 0;
    for (; axis < point.length && ++point[axis] === to[axis]; axis++) point[axis] = from[axis];
    if (axis === point.length) return;
  }
}
