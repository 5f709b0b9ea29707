import { times } from "../../base/collections.ts";
import { ELEMENTS } from "../../base/elements.ts";
import { bug } from "../../base/errors.ts";
import type {
  Instruction,
  IntegerReducer,
  KernelOp,
  KernelType,
  LocalVariable,
  MemoryName,
  Operand,
  Value,
} from "../../base/gpu-kernel.ts";
import { WORD_BYTES } from "../../base/gpu-signature.ts";
import { constant, partsOfLoop, variable } from "../../ir/build.ts";
import type { Expr, Instruction as InstructionNode, Loop, Variable } from "../../ir/expr.ts";
import type { Effect, For, Statement, Store } from "../../ir/statement.ts";
import { folder, readsMemory, substituter } from "../../ir/traverse.ts";
import { cast, op } from "../../legalize/gpu/operations.ts";
import { deviceScalars, type Outside, wordIndices, wordsOfParts } from "../../legalize/gpu/scalars.ts";
import { HeldValues } from "../held-values.ts";
import { addressesWrittenBy } from "../outline.ts";

/** Where a kernel's addresses lead. */
export interface Bindings extends Outside {
  readonly addresses: readonly Variable[];
  memoryOf(address: Expr): MemoryName;
  textureOf(address: Expr): { readonly texture: number; readonly sampler?: number };
}

const literal = (type: KernelType, value: number): Operand => ({ kind: "literal", type, value });

/** Puts a legalized kernel's values in order, each computed once. */
export function linearize(root: Statement, bindings: Bindings): Instruction[] {
  const partsOf = deviceScalars(bindings);
  const held = new HeldValues<readonly Operand[]>(readsMemory);
  for (const address of bindings.addresses) held.hold(address, []);
  const registers = new Map<Expr, readonly LocalVariable[]>();
  let [list, nextId]: [Instruction[], number] = [[], 0];

  const fresh = (type: Expr["type"], name?: string): Value => ({
    kind: "value",
    id: nextId++,
    type: type as KernelType,
    name,
  });

  function give(type: Expr["type"], create: (result: Value) => Instruction, name?: string): Value {
    const result = fresh(type, name);
    list.push(create(result));
    return result;
  }

  const compute = (name: KernelOp, type: Expr["type"], ...operands: Operand[]): Value =>
    give(type, (result) => ({ kind: "compute", result, op: name, operands }));
  const get = (from: LocalVariable): Value =>
    give(from.type, (result) => ({ kind: "get", result, variable: from }), from.name);

  function declare(name: string, value: Operand): LocalVariable {
    const local: LocalVariable = { ...fresh(value.type, name), kind: "variable" };
    list.push({ kind: "declare", variable: local, value });
    return local;
  }

  function listOf(write: () => void): Instruction[] {
    const outer = list;
    const inner: Instruction[] = [];
    list = inner;
    write();
    list = outer;
    return inner;
  }

  const nested = (write: () => void): Instruction[] => listOf(() => held.scoped(write));

  function repeat(writeHead: () => Operand, writeBody: () => void): void {
    held.scoped(() => {
      const tests: Operand[] = [];
      const head = listOf(() => tests.push(writeHead()));
      const body = listOf(writeBody);
      list.push({ kind: "loop", head, test: tests[0], body });
    });
  }

  const resultsOf: (node: Expr) => readonly Operand[] = folder<readonly Operand[]>(
    (node, operands) => {
      if (node.op === "pick") return [operands[0][node.component]];
      if (node.op === "instruction") return writeInstruction(node, operands);
      if (node.op !== "load") return bug(`${node.op} is unbound in a kernel`);
      const register = registers.get(node.args[0]);
      if (register) return [get(register[node.args[1].range.min])];
      const [memory, [index]] = [bindings.memoryOf(node.args[0]), operands[1]];
      return [give("b32", (result) => ({ kind: "load", result, memory, index }))];
    },
    (node) =>
      node.op === "const"
        ? [literal(node.type as KernelType, node.value)]
        : node.op === "loop"
          ? writeLoop(node)
          : undefined,
    { has: (node) => held.has(node), get: (node) => held.get(node), set: (node, results) => held.hold(node, results) },
  );
  const valueFor = (node: Expr): Operand => resultsOf(node)[0];
  const scalarFor = (machineNode: Expr): Operand => valueFor(partsOf(machineNode)[0]);

  function writeInstruction(
    { name, type, args, immediates: [index] }: InstructionNode,
    operands: readonly (readonly Operand[])[],
  ): Operand[] {
    switch (name) {
      case "field":
        return [give(type, (result) => ({ kind: name, result, index }))];
      case "group":
        return [give(type, (result) => ({ kind: name, result, axis: index }))];
      case "invocation":
        return [give(type, (result) => ({ kind: name, result }))];
      case "component":
        return [operands[0][index]];
      case "texel": {
        const results = times(4, () => fresh(["unorm8", "float"].includes(bindings.texelOf(args[0])) ? "f32" : "b32"));
        list.push({ kind: "fetch", results, ...bindings.textureOf(args[0]), at: [operands[1][0], operands[2][0]] });
        return results;
      }
      default:
        return [compute(name as KernelOp, type, ...operands.flat())];
    }
  }

  function writeLoop(node: Loop): Operand[] {
    const { initial, ...parts } = partsOfLoop(node);
    // Copies of a loop share their variables, and one may lie inside another.
    const isShadowing = node.state.some((each) => held.has(each));
    const state = isShadowing ? node.state.map(({ name, type }) => variable(name, type)) : node.state;
    const rename = substituter(new Map(isShadowing ? node.state.map((each, index) => [each, state[index]]) : []));
    const [test, ...next] = [parts.test, ...parts.next].map((each) => rename(each));
    const locals = initial.map(valueFor).map((value, index) => declare(state[index].name, value));
    held.hoist([test, ...next], new Set(), resultsOf);
    repeat(
      () => {
        for (const [index, each] of state.entries()) held.hold(each, [get(locals[index])]);
        return valueFor(test);
      },
      () =>
        list.push(
          ...next.map(valueFor).map((value, index): Instruction => ({ kind: "set", variable: locals[index], value })),
        ),
    );
    return locals.map(get);
  }

  function write(statement: Statement): void {
    switch (statement.kind) {
      case "block":
        if (statement.label !== undefined) list.push({ kind: "note", text: statement.label });
        for (const each of statement.statements) write(each);
        break;
      case "allocate":
        if (statement.space === "register") {
          const words = ELEMENTS[statement.element].bytes / WORD_BYTES;
          registers.set(
            statement.address,
            times(words, () => declare(statement.address.name, literal("b32", 0))),
          );
          held.hold(statement.address, []);
        }
        write(statement.body);
        break;
      case "let": {
        const values = partsOf(statement.value).map(valueFor);
        held.scoped(() => {
          for (const [index, part] of partsOf(statement.variable).entries()) {
            // Only its first name reaches the reader.
            if (values[index].kind === "value")
              Object.assign(values[index], { name: values[index].name ?? statement.variable.name });
            held.hold(part, [values[index]]);
          }
          write(statement.body);
        });
        break;
      }
      case "if": {
        const test = scalarFor(statement.test);
        const [body, otherwise] = [statement.body, statement.otherwise].map((each) => nested(() => write(each)));
        list.push({ kind: "if", test, body, otherwise });
        break;
      }
      case "for":
        writeFor(statement);
        break;
      case "store":
        writeStore(statement);
        break;
      case "effect":
        writeEffect(statement);
    }
  }

  function writeFor({ variable: counter, from, to, step, body }: For): void {
    const end = scalarFor(to);
    const local = declare(counter.name, scalarFor(from));
    held.forget(addressesWrittenBy(body));
    repeat(
      () => {
        held.hold(counter, [get(local)]);
        return compute("lt_s", "bool", valueFor(counter), end);
      },
      () => {
        write(body);
        list.push({
          kind: "set",
          variable: local,
          value: compute("add", "b32", valueFor(counter), literal("b32", step)),
        });
      },
    );
  }

  function writeStore(store: Store): void {
    const { address, element } = store;
    const memory = bindings.memoryOf(address);
    const values = wordsOfParts(partsOf(store.value)).map(valueFor);
    const indices = wordIndices(address, partsOf(store.index)[0], ELEMENTS[element].bytes, bindings).map(valueFor);
    const register = registers.get(address);
    if (register)
      list.push(...values.map((value, part): Instruction => ({ kind: "set", variable: register[part], value })));
    else if (store.atomic) writeAtomic(store, memory, indices, values);
    else
      list.push(...values.map((value, part): Instruction => ({ kind: "store", memory, index: indices[part], value })));
    held.forget(new Set([address]));
  }

  function writeAtomic(
    { atomic: reducer, element, bySubgroup }: Store,
    memory: MemoryName,
    indices: readonly Operand[],
    [low, high]: readonly Operand[],
  ): void {
    const update = (name: IntegerReducer | "exchange", value: Operand, index = indices[0]): Value =>
      give("b32", (result) => ({ kind: "atomic", result, op: name, memory, index, value }));
    const name: IntegerReducer = reducer === "min" || reducer === "max" ? `${reducer}_s` : "add";
    if (element === "f32") {
      // Takes the total out, adds to it and puts it back, and goes on with whatever others have put there meanwhile.
      const [left, zero] = [declare("left", low), literal("b32", 0)];
      const real = (bits: Operand): Value => compute("reinterpret", "f32", bits);
      repeat(
        () => compute("lt_u", "bool", zero, get(left)),
        () => {
          const total = compute("add", "f32", real(update("exchange", zero)), real(get(left)));
          list.push({ kind: "set", variable: left, value: update("exchange", compute("reinterpret", "b32", total)) });
        },
      );
    } else if (high) {
      const before = update("add", low);
      const carries = compute("lt_u", "bool", compute("add", "b32", before, low), before);
      update(
        "add",
        compute("select", "b32", carries, compute("add", "b32", high, literal("b32", 1)), high),
        indices[1],
      );
    } else if (bySubgroup) {
      const total = give("b32", (result) => ({ kind: "subgroup", result, op: name, value: low }));
      const test = give("bool", (result) => ({ kind: "elect", result }));
      list.push({ kind: "if", test, body: listOf(() => update(name, total)), otherwise: [] });
    } else update(name, low);
  }

  function writeEffect({ name, args: [address, x, y, ...channels] }: Effect): void {
    if (name === "barrier") list.push({ kind: name });
    else {
      const isNormalized = bindings.texelOf(address) === "unorm8";
      const asComponent = (value: Expr): Expr =>
        isNormalized ? op("mul", cast("convert_s", "f32", value), constant("f32", 1 / 255)) : value;
      const components = channels.map((channel) => valueFor(asComponent(partsOf(channel)[0])));
      list.push({
        kind: "write",
        texture: bindings.textureOf(address).texture,
        at: [scalarFor(x), scalarFor(y)],
        components,
      });
    }
  }

  write(root);
  return list;
}
