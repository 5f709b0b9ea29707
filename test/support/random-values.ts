import { times } from "../../src/base/collections.ts";
import * as ir from "../../src/ir/build.ts";
import type { Expr, Reducer } from "../../src/ir/expr.ts";
import type { Span } from "../../src/ir/graph.ts";
import { between, type Range } from "../../src/ir/range.ts";
import type { Random } from "./random.ts";
import type { Source } from "./random-inputs.ts";
import {
  comparison,
  confine,
  convert,
  I8,
  I16,
  I32,
  integerOperation,
  merge,
  type NumberType,
  offset,
  realOperation,
  U8,
  U16,
  U32,
  WIDE,
} from "./random-operators.ts";
import { type Domain, type Place, type Program, type Recurrence, spanOf } from "./random-program.ts";

const FAULT = { code: "index-out-of-range", message: "An index lies outside its array.", remedy: "Clamp the index." };

const MAX_DOUBLINGS = 2;

/** Makes the expressions of one stage. No `within` in them ever fails. */
export class Values {
  /** The most among the sources read so far, counting this stage's own. */
  doublings = 0;
  private readonly program: Program;
  private readonly random: Random;
  /** Most of a stage's integers have one width, as in real programs. */
  private readonly usualRange: Range;

  constructor(program: Program) {
    this.program = program;
    this.random = program.random;
    this.usualRange = this.random.oneOf([U8, U8, I8, U16, I16, U32, I32, WIDE]);
  }

  type(): NumberType {
    return this.random.chance(this.program.allow("real", 0.35)) ? this.random.oneOf(this.program.inputs.reals) : "int";
  }

  value(type: NumberType, place: Place, depth: number): Expr {
    const { random, program } = this;
    if (depth <= 0) return convert(random, this.leaf(place), type);
    const operand = (of = type): Expr => this.value(of, place, depth - random.integer(1, 2));
    const nesting = place.repeated ? 0.15 : 1;
    const value = random.weighted(
      [type === "int" ? 16 : 0, () => integerOperation(random, this.range(), operand)],
      [type === "int" ? 0 : 16, () => realOperation(random, type === "f32" ? type : "f64", operand)],
      [2, () => ir.select(this.test(place, depth - 1), operand(), operand())],
      [0.7, () => this.mux(operand)],
      [1, () => operand(this.type())],
      [2, () => this.stencil(type, place)],
      [program.allow("lookup", 1.5), () => this.lookup(place, () => operand("int"))],
      [program.allow("reduction", 1.5 * nesting), () => this.reduction(type, this.window(place), depth - 1)],
      [program.allow("loop", 0.8 * nesting), () => this.loop(type, place, depth - 1)],
    );
    place.known.push(value);
    return convert(random, value, type);
  }

  tap(source: Source, place: Place): Expr {
    const { random, program } = this;
    program.unread.delete(source);
    this.doublings = Math.max(this.doublings, source.doublings);
    const turned = random.chance(program.allow("warp", 0.06));
    const firstBin = source.rank - (source.bins?.length ?? 0);
    const at = times(source.rank, (axis) => {
      const bins = source.bins?.[axis - firstBin];
      if (bins) return confine(random, this.plainInteger(place), bins);
      if (axis === 2) return this.channel(place);
      return this.coordinate(source, place, turned ? 1 - axis : axis);
    });
    return source.read(at, random.integer(0, source.components - 1));
  }

  /** A few neighbours along one axis or both, in a number that may be known only at run time. */
  window(place: Place): Domain {
    const { random } = this;
    const axes = [...place.axes];
    const along: readonly number[] = random.oneOf([[0], [1], [0], [1], [0, 1]]);
    const absolute = along.length === 1 && random.chance(0.2);
    const spans = along.map((axis) => {
      const radius = random.weighted<Expr>(
        [4, () => ir.int(random.integer(1, 2))],
        [1, () => this.program.inputs.addScalar({ min: 0, max: 2 })],
        [1, () => confine(random, this.plainInteger(place), between(0, 2))],
      );
      const centre = axes[axis] ?? ir.int(0);
      const ends = [random.chance(0.7) ? ir.neg(radius) : ir.int(0), offset(radius, random.integer(0, 2))];
      const [from, to] = ends.map((end) => (absolute ? ir.add(centre, end) : end));
      const span = spanOf(from, to);
      axes[axis] = absolute ? span.variable : ir.add(centre, span.variable);
      return span;
    });
    return { spans, inside: { axes, known: [...place.known, ...spans.map((span) => span.variable)], repeated: true } };
  }

  /** The whole image, along each axis that `place` lacks. */
  whole(place: Place): Domain {
    const axes = [...place.axes];
    const spans: Span[] = [];
    for (const [axis, extent] of this.program.inputs.size.entries()) {
      if (axes[axis]) continue;
      spans.push(spanOf(ir.int(0), extent));
      axes[axis] = spans[spans.length - 1].variable;
    }
    return { spans, inside: { axes, known: [...place.known], repeated: true } };
  }

  reduction(type: NumberType, { spans, inside }: Domain, depth: number): Expr {
    const { random, program } = this;
    const reducer: Reducer = random.oneOf(["add", "add", "min", "max"]);
    const types = random.chance(program.allow("tuple", 0.25)) ? [type, this.type()] : [type];
    let terms = types.map((each) => {
      const term = this.varying(each, inside, depth);
      return reducer === "add" ? this.summand(term, spans) : term;
    });
    for (const span of spans) {
      // The minimum or maximum of no integers is unspecified.
      const filled = reducer === "add" || ir.sub(span.to, span.from).range.min > 0;
      const to = filled || types.every((each) => each !== "int") ? span.to : ir.max(span.to, ir.add(span.from, 1));
      terms = ir.reduce(reducer, span.variable, span.from, to, terms);
    }
    return terms.reduce((all, each) => merge(random, all, each));
  }

  /** A term like `value`, whose sum over the spans fits 64 bits, and is exact in any order for up to 2¹⁶ terms. */
  summand(value: Expr, spans: readonly Span[]): Expr {
    const { random } = this;
    const integer = convert(random, value, "int");
    if (value.type === "f32" || value.type === "f64") {
      return ir.mul(ir.toReal(value.type, confine(random, integer, random.oneOf([U8, I8]))), 1 / 16);
    }
    const count = spans.reduce((total, { from, to }) => total * Math.max(ir.sub(to, from).range.max, 1), 1);
    const ranges = [U8, U8, I8, U16, I16, U32, I32].filter(({ min, max }) => (max - min) * count < 2 ** 62);
    return confine(random, integer, random.oneOf(ranges));
  }

  /** A value that surely reads a source at `place`. */
  varying(type: NumberType, place: Place, depth: number): Expr {
    const tap = convert(this.random, this.tap(this.source(), place), type);
    return depth <= 0 ? tap : merge(this.random, tap, this.value(type, place, depth));
  }

  recurrence(type: NumberType, start: Place, depth: number): Recurrence {
    const { random } = this;
    const previous = ir.variable("previous", type);
    const range = random.oneOf([U8, I8, U16, I16, U32, I32]);
    const held = (value: Expr): Expr => (type === "int" ? confine(random, value, range) : value);
    const next = (place: Place): Expr => {
      const fresh = held(this.varying(type, place, depth));
      const weighted = (): Expr => ir.add(ir.mul(previous, 3), fresh);
      return random.weighted(
        [2, () => ir.add(previous, fresh)],
        [1, () => ir.apply(random.oneOf(["min", "max"]), [previous, fresh])],
        [2, () => (type === "int" ? ir.div(weighted(), 4) : ir.mul(weighted(), 0.23))],
        [2, () => held(merge(random, previous, fresh))],
        [1, () => ir.select(this.test(place, 0), previous, fresh)],
      );
    };
    return { previous, first: held(this.value(type, start, Math.min(depth, 1))), next };
  }

  private range(): Range {
    return this.random.chance(0.8) ? this.usualRange : this.random.oneOf([U8, I8, U16, I16, U32, I32, WIDE]);
  }

  private source(): Source {
    const { sources, unread } = this.program;
    return this.random.weighted(
      [unread.size > 0 ? 4 : 0, () => this.random.oneOf([...unread])],
      [2, () => sources[sources.length - 1]],
      [2, () => this.random.oneOf(sources)],
    );
  }

  private leaf(place: Place): Expr {
    const { random, program } = this;
    const axes = place.axes.filter((axis) => axis !== undefined);
    return random.weighted(
      [12, () => this.tap(this.source(), place)],
      [Math.min(place.known.length * 2, 4), () => random.oneOf(place.known)],
      [axes.length / 2, () => random.oneOf(axes)],
      [1, () => random.oneOf(program.scalars)],
    );
  }

  /** An integer that takes no further choices of coordinates to make. */
  private plainInteger({ axes: [x, y, c] }: Place): Expr {
    const at = [x, y, c].map((axis) => axis ?? ir.int(0));
    return convert(this.random, this.random.oneOf(this.program.inputs.images).read(at, 0), "int");
  }

  private coordinate(source: Source, place: Place, axis: number): Expr {
    const { random, program } = this;
    const own = place.axes[axis];
    if (own === undefined) return ir.int(random.integer(-1, 3));
    if (!random.chance(program.allow("warp", 0.2))) {
      return offset(own, random.chance(0.5) ? 0 : random.oneOf([-1, 1, -1, 1, -2, 2, -5, 9]));
    }
    const data = (min: number, max: number): Expr => confine(random, this.plainInteger(place), between(min, max));
    const extent = program.inputs.size[axis];
    const scaled = (): Expr => {
      this.doublings = Math.max(this.doublings, source.doublings + 1);
      return offset(ir.mul(own, random.oneOf([2, 2, 2, 3])), random.integer(-1, 2));
    };
    return random.weighted(
      [source.doublings < MAX_DOUBLINGS ? 3 : 0, scaled],
      [
        3,
        () => offset(ir.div(offset(own, random.integer(0, 1)), random.oneOf([2, 2, 2, 3, 4])), random.integer(-1, 1)),
      ],
      [2, () => ir.sub(ir.sub(extent, 1), own)],
      [2, () => ir.add(own, data(-2, 1))],
      [1, () => data(0, 31)],
      [1, () => ir.clamp(offset(own, random.integer(-2, 2)), 0, ir.sub(extent, 1))],
      [0.5, () => ir.add(own, program.inputs.addScalar({ min: -4, max: 4 }))],
      [0.5, () => ir.mod(own, random.oneOf([2, 5, 8]))],
      [0.5, () => ir.int(random.integer(0, 3))],
      [source.doublings < MAX_DOUBLINGS ? 0.5 : 0, () => ir.sub(scaled(), place.axes[1 - axis] ?? 0)],
    );
  }

  private channel(place: Place): Expr {
    const { random, program } = this;
    const own = place.axes[2];
    return random.weighted<Expr>(
      [own ? 12 : 0, () => own as Expr],
      [3, () => ir.int(random.integer(0, 3))],
      [own ? program.allow("warp", 1) : 0, () => ir.sub(2, own as Expr)],
      [program.allow("warp", 0.3), () => confine(random, this.plainInteger(place), between(0, 3))],
    );
  }

  private test(place: Place, depth: number): Expr {
    const { random } = this;
    const part = (): Expr => this.test(place, depth - 1);
    const type = this.type();
    const axis = random.integer(0, 1);
    const position = place.axes[axis];
    return random.weighted(
      [6, () => comparison(random, this.range(), () => this.value(type, place, depth - 1))],
      [position ? 1 : 0, () => ir.lt(position as Expr, ir.div(this.program.inputs.size[axis], 2))],
      [depth >= 0 ? 2 : 0, () => ir.apply(random.oneOf(["and", "or", "and", "or", "eq"]), [part(), part()])],
      [depth >= 0 ? 1 : 0, () => ir.not(part())],
    );
  }

  private mux(operand: (type?: NumberType) => Expr): Expr {
    const cases = times(this.random.integer(2, 4), () => operand());
    return ir.mux(confine(this.random, operand("int"), between(0, cases.length - 1)), cases);
  }

  /** A weighted sum of neighbours, written out. */
  private stencil(type: NumberType, { axes }: Place): Expr {
    const { random, program } = this;
    const source = random.oneOf(program.sources.filter(({ bins }) => !bins).slice(-2));
    const [along, component] = [random.integer(0, 1), random.integer(0, source.components - 1)];
    this.doublings = Math.max(this.doublings, source.doublings);
    const terms = times(random.oneOf([2, 3, 3, 5]), (step) => {
      const at = times(source.rank, (axis) => offset(axes[axis] ?? ir.int(0), axis === along ? step - 1 : 0));
      const tap = convert(random, source.read(at, component), type);
      const [held, weight] = [type === "int" ? confine(random, tap, I32) : tap, random.oneOf([1, 1, 2, 4, 6, -1, -3])];
      return weight === 1 ? held : ir.mul(held, weight);
    });
    return terms.reduce((total, term) => ir.add(total, term));
  }

  /** Reads a table or an array, at indices that are folded into it, or guarded, or walked by a sum. */
  private lookup(place: Place, integer: () => Expr): Expr {
    const { random, program } = this;
    const fromArray = program.arrays.length > 0 && random.chance(0.6);
    const { buffer, shape } = fromArray ? random.oneOf(program.arrays) : program.inputs.addTable();
    const read = (at: readonly Expr[]): Expr =>
      ir.read(
        buffer,
        at.map((index, axis) => ir.within(index, 0, ir.sub(shape[axis], 1), FAULT)),
      );
    const folded = (extent: Expr): Expr =>
      extent.op === "const"
        ? confine(random, integer(), between(0, extent.value - 1))
        : ir.mod(confine(random, integer(), I32), extent);
    const [extent, others] = [shape[0], shape.slice(1).map(folded)];
    const guarded = (): Expr => {
      const index = confine(random, integer(), between(-2, extent.op === "const" ? extent.value + 1 : 9));
      return ir.select(ir.and(ir.le(0, index), ir.lt(index, extent)), read([index, ...others]), 1);
    };
    const contracted = (): Expr => {
      const span = spanOf(ir.int(0), extent);
      const axes = [ir.add(place.axes[0] ?? 0, span.variable), ...place.axes.slice(1)];
      const weight = confine(random, convert(random, read([span.variable, ...others]), "int"), I8);
      const term = ir.mul(weight, confine(random, this.varying("int", { axes, known: [], repeated: true }, 0), U8));
      const real = random.chance(program.allow("real", 0.4));
      return ir.reduce("add", span.variable, span.from, span.to, [real ? ir.toReal("f32", term) : term])[0];
    };
    return random.weighted(
      [3, () => read([folded(extent), ...others])],
      [1, guarded],
      [fromArray && !place.repeated ? program.allow("reduction", 2) : 0, contracted],
    );
  }

  /** Counts up to a limit that differs from pixel to pixel, or divides a value down to 0. */
  private loop(type: NumberType, place: Place, depth: number): Expr {
    const { random, program } = this;
    const types = random.chance(program.allow("tuple", 0.3)) ? [type, this.type()] : [type];
    const carried = types.map((each) => this.recurrence(each, place, depth - 1));
    const counter = ir.variable("counter");
    const state = [counter, ...carried.map(({ previous }) => previous)];
    const counts = random.chance(0.7);
    const limit = confine(random, this.varying("int", place, 0), between(0, counts ? 7 : 63));
    const [x, ...rest] = place.axes;
    const axes = [x && random.chance(0.5) ? ir.add(x, ir.clamp(counter, 0, 7)) : x, ...rest];
    const inside = { axes, known: [...place.known, ...state], repeated: true };
    const unfinished = counts ? ir.lt(counter, limit) : ir.lt(0, counter);
    const results = ir.loop(
      state,
      [counts ? ir.int(0) : limit, ...carried.map(({ first }) => first)],
      random.chance(0.3) ? ir.and(unfinished, this.test(inside, 0)) : unfinished,
      [
        counts ? ir.add(counter, 1) : ir.div(counter, random.integer(2, 3)),
        ...carried.map((each) => each.next(inside)),
      ],
    );
    const wanted = counts && random.chance(0.3) ? results.toReversed() : results.slice(1);
    return wanted.reduce((all, each) => merge(random, all, each));
  }
}
