import { nextPowerOfTwo } from "../../base/arithmetic.ts";
import { getOrInsert, times } from "../../base/collections.ts";
import { ELEMENTS } from "../../base/elements.ts";
import { bug } from "../../base/errors.ts";
import { loop, partsOfLoop, pick, variable } from "../../ir/build.ts";
import type { Expr, Instruction, Load, Loop, Shuffle, Variable } from "../../ir/expr.ts";
import type { Store } from "../../ir/statement.ts";
import { folder } from "../../ir/traverse.ts";
import { bitsOf, type MachineOp } from "../../legalize/machine.ts";
import { access, i32, loadScalar, placeOf, scalarOperation, scaled, storeScalar, wasm } from "./scalars.ts";
import { type Lane, REGISTER_BYTES, scalarOf, Vector } from "./vector.ts";
import { maskOfWidth, repeated, shiftVector, vectorOperation } from "./vector-operations.ts";

/** A scalar is one node, and a loop is the final value of each of its variables. */
type Selected = Expr | Vector | readonly (Expr | Vector)[];

/** The width of a mask that nothing else decides. */
const MASK_BYTES = 4;

/** Turns machine operations on vectors of any length into WebAssembly's instructions on its 16-byte registers. */
export class Selector {
  readonly #registerVariables = new Map<Variable, Vector>();
  readonly #select = folder<Selected>((node, operands) => this.#combine(node, operands as (Expr | Vector)[]));

  scalar(root: Expr): Expr {
    return this.#select(root) as Expr;
  }

  /** The instructions that carry out a store. */
  stores({ address, element, index, value }: Store): Expr[] {
    const size = ELEMENTS[element].bytes;
    const { base, byte } = placeOf(address, this.scalar(index), size);
    const lane = value.op === "shuffle" && value.lanes === 1 ? this.#shuffle(value).lanes[0] : undefined;
    if (lane?.from === "register" && lane.size === size) {
      return [access(`v128.store${8 * size}_lane`, "tuple", { base, byte }, [lane.base], lane.byte / size)];
    }
    const selected = this.#select(value) as Expr | Vector;
    if (!(selected instanceof Vector)) return [storeScalar(selected, size, { base, byte })];
    const stores: Expr[] = [];
    for (let done = 0, chunk = REGISTER_BYTES; done < size * selected.length; done += chunk) {
      while (done + chunk > size * selected.length) chunk /= 2;
      const [place, register] = [{ base, byte: byte + done }, selected.registers[Math.floor(done / REGISTER_BYTES)]];
      if (chunk === REGISTER_BYTES) stores.push(access("v128.store", "tuple", place, [register]));
      else
        stores.push(access(`v128.store${8 * chunk}_lane`, "tuple", place, [register], (done % REGISTER_BYTES) / chunk));
    }
    return stores;
  }

  #combine(node: Expr, operands: readonly (Expr | Vector)[]): Selected {
    switch (node.op) {
      case "const":
      case "param":
        return node;
      case "var":
        return node.lanes === 1 ? node : this.#registersOf(node);
      case "load":
        return this.#load(node, operands);
      case "shuffle":
        return node.lanes === 1 ? this.#extract(node) : this.#shuffle(node);
      case "instruction":
        return this.#instruction(node, operands);
      case "loop":
        return this.#loop(node);
      case "pick":
        return (this.#select(node.args[0]) as readonly (Expr | Vector)[])[node.component];
      default:
        return bug(`${node.op} reached the WebAssembly emitter`);
    }
  }

  /** A scalar is repeated in each lane. A mask comes in `maskBytes`, if that is given. */
  #vector(node: Expr, length: number, maskBytes?: number): Vector {
    const selected = this.#select(node) as Expr | Vector;
    if (selected instanceof Vector)
      return node.type === "bool" && maskBytes ? maskOfWidth(selected, maskBytes) : selected;
    if (node.type !== "bool") return repeated(selected, bitsOf(node.type) / 8, length);
    const ones = selected.op === "const" ? i32(-selected.value) : wasm("i32.sub", "b32", [i32(0), selected]);
    return maskOfWidth(repeated(ones, Math.min(maskBytes ?? MASK_BYTES, 4), length), maskBytes ?? MASK_BYTES);
  }

  #instruction({ name, type, args, lanes }: Instruction, operands: readonly (Expr | Vector)[]): Selected {
    const [op, from] = [name as MachineOp, args[args.length - 1].type];
    if (op === "any") return anyLane(this.#vector(args[0], args[0].lanes));
    if (lanes === 1) return scalarOperation(op, type, operands as Expr[], from);
    if ((op === "shl" || op === "shr_s" || op === "shr_u") && args[1].lanes === 1) {
      const count = operands[1] as Expr;
      return shiftVector(
        op,
        operands[0] as Vector,
        count.op === "const" ? i32(count.value) : scalarOperation("truncate", "b32", [count], from),
      );
    }
    const maskBytes = bitsOf(type) / 8 || operands.find((each) => each instanceof Vector)?.width;
    return vectorOperation(
      op,
      type,
      args.map((arg) => this.#vector(arg, lanes, maskBytes)),
      from,
    );
  }

  #load({ element, run, lanes, type }: Load, [address, index, offsets]: readonly (Expr | Vector)[]): Selected {
    const size = ELEMENTS[element].bytes;
    const { base, byte } = placeOf(address as Expr, index as Expr, size);
    const scalars =
      offsets instanceof Vector ? offsets.lanes.map((lane) => scalarOf(lane, "b32")) : offsets && [offsets];
    const bases = scalars?.map((offset) => wasm("i32.add", "b32", [base, scaled(offset, size)])) ?? [base];
    if (lanes === 1) return loadScalar(type, size, { base: bases[0], byte });
    const laneAt = (lane: number): Lane => ({
      from: "memory",
      base: bases[Math.floor(lane / run)],
      byte: byte + size * (lane % run),
      size,
    });
    if (bases.length === 1 || run === 1 || run * size > REGISTER_BYTES / 2)
      return Vector.ofLanes(size, times(lanes, laneAt));
    // Each short run is gathered whole, and taken apart in registers.
    const chunk = nextPowerOfTwo(run * size);
    const chunks = Vector.ofLanes(
      chunk,
      bases.map((each) => ({ from: "memory", base: each, byte, size: chunk })),
    );
    const loaded = Vector.ofRegisters(size, (bases.length * chunk) / size, chunks.registers).lanes;
    return Vector.ofLanes(
      size,
      times(lanes, (lane) => loaded[(Math.floor(lane / run) * chunk) / size + (lane % run)]),
    );
  }

  #shuffle({ args, pattern, type }: Shuffle): Vector {
    const width = bitsOf(type) / 8 || this.#vector(args[0], 1).width;
    // A transposition is zipped whole, before its rows are taken one by one.
    const isRow = args[0].op === "shuffle" && pattern.length < args[0].lanes;
    const lanes = args.flatMap(
      (arg) => (isRow ? this.#vector(arg, 1, width).zipped() : this.#vector(arg, 1, width)).lanes,
    );
    return Vector.ofLanes(
      width,
      pattern.map((index) => lanes[index]),
    );
  }

  #extract(node: Shuffle): Expr {
    const [lane] = this.#shuffle(node).lanes;
    if (node.type !== "bool") return scalarOf(lane, node.type);
    return wasm("i32.and", "bool", [scalarOf({ ...lane, size: 1 }, "b32"), i32(1)]);
  }

  #registersOf(wide: Variable): Vector {
    return getOrInsert(this.#registerVariables, wide, () => {
      const width = bitsOf(wide.type) / 8 || MASK_BYTES;
      const registers = times(Math.ceil((width * wide.lanes) / REGISTER_BYTES), () => variable(wide.name, "register"));
      return Vector.ofRegisters(width, wide.lanes, registers);
    });
  }

  #loop(node: Loop): Selected {
    const { test, initial, next } = partsOfLoop(node);
    const split = (values: readonly Expr[]): Expr[] =>
      values.flatMap((value, index) => {
        const { lanes } = node.state[index];
        return lanes === 1 ? [this.scalar(value)] : this.#vector(value, lanes, MASK_BYTES).registers;
      });
    const goesOn = test.lanes === 1 ? this.scalar(test) : anyLane(this.#vector(test, test.lanes));
    const [{ args }] = loop(split(node.state) as Variable[], split(initial), goesOn, split(next));
    let component = 0;
    return node.state.map((each) => {
      if (each.lanes === 1) return pick(args[0], component++);
      const { width, registers } = this.#registersOf(each);
      return Vector.ofRegisters(
        width,
        each.lanes,
        registers.map(() => pick(args[0], component++)),
      );
    });
  }
}

function anyLane(mask: Vector): Expr {
  // Junk at the end of the last register must not count, so lanes repeat to fill it.
  const count = REGISTER_BYTES / mask.width;
  const filled = Vector.ofLanes(
    mask.width,
    times(count * Math.ceil(mask.length / count), (index) => mask.lanes[index % mask.length]),
  );
  return wasm("v128.any_true", "bool", [filled.registers.reduce((a, b) => wasm("v128.or", "register", [a, b]))]);
}
