import { isPowerOfTwo, nextPowerOfTwo } from "../../base/arithmetic.ts";
import { getOrInsert, times } from "../../base/collections.ts";
import { bug } from "../../base/errors.ts";
import { loop, partsOfLoop, pick, variable } from "../../ir/build.ts";
import type { Expr, Instruction, Load, Loop, Variable } from "../../ir/expr.ts";
import { expressionsOf, type Statement, type Store } from "../../ir/statement.ts";
import { folder, nodesOf, uses } from "../../ir/traverse.ts";
import type { MachineOp } from "../../legalize/machine.ts";
import { BLOCK_BYTES, type NativeTarget } from "./capabilities.ts";
import { lookUp } from "./lookup.ts";
import { advance, bytesOf, cast, opaque, reloaded, storeAt } from "./nodes.ts";
import { operation } from "./operations.ts";
import { type Extent, type Lane, registerOf, scalarOf } from "./registers.ts";
import { fittingCount, type Order, Vector } from "./vector.ts";
import { anyLane, vectorOperation } from "./vector-operations.ts";

/** A scalar is one node, and a loop is the final value of each of its variables. */
type Selected = Expr | Vector | readonly (Expr | Vector)[];

/** A mask that a loop carries has a lane for each element of this size. */
const MASK_BYTES = 4;

/** How much arithmetic runs in the time of one load that crosses a cache line. */
const INSTRUCTIONS_PER_SPLIT_LOAD = 4;

/** An index as a computed part, if any, and a constant. */
function splitIndex(index: Expr): [computed: Expr | undefined, offset: number] {
  if (index.op === "const") return [undefined, index.value];
  if (index.op !== "instruction" || index.name !== "add" || index.args[1].op !== "const") return [index, 0];
  return [index.args[0], index.args[1].value];
}

/** Loads with the same key differ only by a constant. */
function keyOf({ args: [address, index, offsets] }: Load): string {
  return `${address.id} ${splitIndex(index)[0]?.id} ${offsets?.id}`;
}

/** Turns the machine operations of statements that always run together into LLVM's instructions on registers. */
export class Selector {
  readonly #target: NativeTarget;
  /** Whatever lies between two elements that are read lies inside their buffer too. */
  readonly #extents = new Map<string, Extent>();
  readonly #registerVariables = new Map<Variable, Vector>();
  /** What each step adds to a loop's total. The total keeps its lanes in that order, so that no step shuffles. */
  readonly #addends = new Map<Variable, Expr>();
  readonly #select = folder<Selected>((node) => this.#combine(node));

  constructor(statements: readonly Statement[], target: NativeTarget, isScratch: (address: Expr) => boolean) {
    this.#target = target;
    const nodes = nodesOf(statements.flatMap(expressionsOf));
    const bytesIn = (op: Expr["op"]): number =>
      nodes.reduce(
        (total, node) => total + (node.op === op && node.lanes > 1 ? node.lanes * bytesOf(node.type) : 0),
        0,
      );
    const hasTables = nodes.some((node) => node.op === "instruction" && node.name === "lookup");
    const waitsOnLoads = !hasTables && INSTRUCTIONS_PER_SPLIT_LOAD * bytesIn("load") > bytesIn("instruction");
    for (const node of nodes) {
      if (node.op === "loop") this.#findAddends(node);
      if (node.op !== "load") continue;
      const [, low] = splitIndex(node.args[1]);
      const extent = getOrInsert(this.#extents, keyOf(node), () => ({
        low,
        high: low,
        isOnGrid: waitsOnLoads && isScratch(node.args[0]) && !node.args[2],
      }));
      extent.low = Math.min(extent.low, low);
      // Scratch has margins, so a run of three is one load of four.
      const run =
        isScratch(node.args[0]) && node.run * bytesOf(node.type) < BLOCK_BYTES ? nextPowerOfTwo(node.run) : node.run;
      extent.high = Math.max(extent.high, low + run);
    }
  }

  #findAddends(node: Loop): void {
    for (const [index, next] of partsOfLoop(node).next.entries()) {
      const [total, addend] = next.args[0] === node.state[index] ? next.args : next.args.toReversed();
      const isSum = next.op === "instruction" && next.name === "add" && total === node.state[index] && addend.lanes > 1;
      if (isSum && node.state.every((each) => each.lanes === 1 || !uses(addend, each)))
        this.#addends.set(node.state[index], addend);
    }
  }

  #orderOf(state: Variable): Order | undefined {
    const addend = this.#addends.get(state);
    return addend && this.#vector(addend, addend.lanes).packed()?.order;
  }

  /** A statement's own expressions, or the instructions that carry out a store. */
  rootsOf(statement: Statement): Expr[] {
    return statement.kind === "store"
      ? this.#stores(statement)
      : expressionsOf(statement).map((root) => this.#scalar(root));
  }

  #scalar(root: Expr): Expr {
    return this.#select(root) as Expr;
  }

  /** A scalar is repeated in each lane. */
  #vector(node: Expr, length: number): Vector {
    const selected = this.#select(node) as Expr | Vector;
    if (selected instanceof Vector) return selected;
    return new Vector(node.type, new Array<Lane>(length).fill({ base: selected, index: 0 }), this.#target);
  }

  /** Each term moves the address on by itself, so that the outer loops' terms hoist as one. */
  #addressOf(address: Expr, type: Expr["type"], index: Expr | undefined): Expr {
    if (!index) return address;
    if (index.op !== "instruction" || index.name !== "add") return advance(address, type, this.#scalar(index));
    return advance(advance(address, type, this.#scalar(index.args[0])), type, this.#scalar(index.args[1]));
  }

  #stores({ address, index, value, volatile }: Store): Expr[] {
    const { type, lanes: length } = value;
    const [computed, offset] = splitIndex(index);
    const base = this.#addressOf(address, type, computed);
    const vector = this.#vector(value, length);
    const count = Math.min(vector.capacity, nextPowerOfTwo(length + 1) / 2);
    const whole = length - (length % count);
    const registers = count === 1 ? [vector.scalarAt(0)] : vector.with(vector.lanes.slice(0, whole)).registers(count);
    const stores = registers.map((register, at) =>
      storeAt(advance(base, type, offset + at * count), register, volatile),
    );
    for (let done = whole, piece = count; done < length; done += piece) {
      while (done + piece > length) piece /= 2;
      const register = registerOf(type, vector.lanes.slice(done, done + piece), this.#target);
      stores.push(storeAt(advance(base, type, offset + done), register));
    }
    return stores;
  }

  #combine(node: Expr): Selected {
    switch (node.op) {
      case "const":
      case "param":
        return node;
      case "var":
        return node.lanes === 1 ? node : this.#registersOf(node);
      case "load":
        return this.#ofLanes(node, this.#load(node));
      case "shuffle": {
        // A transposition is zipped whole, before its rows are taken one by one.
        const isRow = node.args[0].op === "shuffle" && node.lanes < node.args[0].lanes;
        const lanes = node.args.flatMap((arg) => (isRow ? this.#vector(arg, 1).zipped() : this.#vector(arg, 1)).lanes);
        return this.#ofLanes(
          node,
          node.pattern.map((index) => lanes[index]),
        );
      }
      case "instruction":
        return this.#instruction(node);
      case "loop":
        return this.#loop(node);
      case "pick":
        return (this.#select(node.args[0]) as readonly (Expr | Vector)[])[node.component];
      default:
        return bug(`${node.op} reached the LLVM emitter`);
    }
  }

  #ofLanes({ type }: Expr, lanes: readonly Lane[]): Expr | Vector {
    return lanes.length === 1 ? scalarOf(lanes[0], type) : new Vector(type, lanes, this.#target);
  }

  #instruction({ name, type, args, lanes }: Instruction): Selected {
    const op = name as MachineOp;
    if (op === "any") return anyLane(this.#vector(args[0], args[0].lanes));
    if (lanes === 1)
      return operation(
        op,
        type,
        args.map((arg) => this.#scalar(arg)),
      );
    const isByte = (arg: Expr): boolean =>
      arg.op === "instruction" && arg.name === "extend_u" && arg.args[0].type === "b8";
    // Bytes are paired before they are widened, which takes fewer shuffles.
    const pairsBytes = op === "dot" && isByte(args[0]) && isByte(args[2]) && lanes % this.#target.vectorBytes === 0;
    const operands = args.map((arg, at) => this.#vector(pairsBytes && at % 2 === 0 ? arg.args[0] : arg, lanes));
    return op === "lookup" ? lookUp(operands[0], operands[1], operands[2]) : vectorOperation(op, type, operands);
  }

  #load(node: Load): Lane[] {
    const {
      args: [address, index, offsets],
      type,
      run,
    } = node;
    const [computed, offset] = splitIndex(index);
    const start = this.#addressOf(address, type, computed);
    // LLVM would step a pointer for each of many runs, on the stack, where one for all will do.
    const base = offsets && offsets.lanes > 4 && run > 4 ? opaque(start) : start;
    const bases = offsets ? times(offsets.lanes, (lane) => advance(base, type, this.#offsetAt(offsets, lane))) : [base];
    // A gather fetches each run in one piece where it can.
    const extent =
      offsets && run > 1 && isPowerOfTwo(run) ? { low: offset, high: offset + run } : this.#extents.get(keyOf(node));
    return bases.flatMap((each) => times(run, (at) => ({ base: each, index: offset + at, extent })));
  }

  /** An offset that is only widened is taken from where it was, which may be memory. */
  #offsetAt(offsets: Expr, lane: number): Expr {
    const isWidened = offsets.op === "instruction" && offsets.name === "extend_u";
    const vector = this.#vector(isWidened ? offsets.args[0] : offsets, offsets.lanes);
    const { base, index } = vector.lanes[lane];
    const scalar = base.lanes > 2 ? reloaded(base, index) : vector.scalarAt(lane);
    return cast(isWidened ? "zext" : "sext", scalar, "b64");
  }

  #registersOf(wide: Variable): Vector {
    return getOrInsert(this.#registerVariables, wide, () => {
      const { name, type, lanes } = wide;
      const model = new Vector(type, new Array<Lane>(lanes), this.#target);
      const count = fittingCount(lanes, type === "bool" ? model.capacity / MASK_BYTES : model.capacity);
      return model.heldIn(
        times(Math.ceil(lanes / count), () => variable(name, type, undefined, count)),
        this.#orderOf(wide),
      );
    });
  }

  #loop(node: Loop): Selected {
    const { test, initial, next } = partsOfLoop(node);
    const countOf = (wide: Variable): number => this.#registersOf(wide).lanes[0].base.lanes;
    const split = (values: readonly Expr[]): Expr[] =>
      node.state.flatMap((each, index) =>
        each.lanes === 1
          ? [this.#scalar(values[index])]
          : this.#vector(values[index], each.lanes).inOrder(this.#orderOf(each)).registers(countOf(each)),
      );
    const goesOn = test.lanes === 1 ? this.#scalar(test) : anyLane(this.#vector(test, test.lanes));
    const [{ args }] = loop(split(node.state) as Variable[], split(initial), goesOn, split(next));
    let component = 0;
    const take = (): Expr => pick(args[0], component++);
    return node.state.map((each) =>
      each.lanes === 1
        ? take()
        : this.#registersOf(each).heldIn(times(Math.ceil(each.lanes / countOf(each)), take), this.#orderOf(each)),
    );
  }
}
