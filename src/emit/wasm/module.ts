import { SLOT_BYTES } from "../../base/call-block.ts";
import { getOrInsert } from "../../base/collections.ts";
import { ELEMENTS } from "../../base/elements.ts";
import type { Expr, Variable } from "../../ir/expr.ts";
import { expressionsOf, type For, type Statement } from "../../ir/statement.ts";
import { nodesOf } from "../../ir/traverse.ts";
import {
  type AddressSource,
  addressesWrittenBy,
  capturedBy,
  type Entries,
  hoistableStatements,
  localStatements,
  tasksIn,
} from "../outline.ts";
import { Encoder, encodeModule, type FunctionType, type WasmFunction } from "./encoder.ts";
import { wasmTypeOf } from "./scalars.ts";
import { Selector } from "./select.ts";
import { ValueWriter } from "./values.ts";

const IMPORTS: readonly FunctionType[] = [
  { name: "allocate", parameters: ["f64"], results: ["i32"] },
  { name: "release", parameters: [], results: [] },
  { name: "parallel", parameters: ["i32", "i32", "i32"], results: [] },
];

const [ALLOCATE, RELEASE, PARALLEL] = IMPORTS.keys();

/** Emits exported functions that each take a call's block, with a function for each parallel loop. */
export function emitModule({ addresses, ...entries }: Entries): Uint8Array<ArrayBuffer> {
  const context = { selector: new Selector(), addresses, tasks: tasksIn(entries.main), roots: new Map() };
  const { tasks } = context;
  const exported = Object.entries(entries).map(([name, body]) => ({
    ...writeFunction(name, { body }, context),
    exported: true,
  }));
  return encodeModule(IMPORTS, [
    // Hosts can ask for only the first functions to be optimized at once, and `main` may hold loops that run just once.
    ...exported,
    dispatcher(IMPORTS.length + exported.length + 1, tasks.length),
    ...tasks.map((task) => writeFunction(task.variable.name, task, context)),
  ]);
}

interface Context {
  readonly selector: Selector;
  readonly addresses: ReadonlyMap<Variable, AddressSource>;
  readonly tasks: readonly For[];
  readonly roots: Map<Statement, readonly Expr[]>;
}

function dispatcher(firstTask: number, taskCount: number): WasmFunction {
  const out = new Encoder();
  for (let task = 0; task < taskCount; task++) {
    out.op("local.get", 0).constant("i32", task).op("i32.eq").open("if");
    out
      .op("local.get", 1)
      .op("local.get", 2)
      .op("call", firstTask + task)
      .op("return")
      .op("end");
  }
  return { name: "task", exported: true, parameters: ["i32", "i32", "i32"], results: [], locals: [], code: out.bytes };
}

/** An entry takes the call's block. A task takes its closure and its index. */
function writeFunction(name: string, source: For | { readonly body: Statement }, context: Context): WasmFunction {
  const { selector, addresses, tasks } = context;
  const task = "kind" in source ? source : undefined;
  const rootsOf = (statement: Statement): readonly Expr[] =>
    getOrInsert(context.roots, statement, () =>
      statement.kind === "store"
        ? selector.stores(statement)
        : expressionsOf(statement).map((root) => selector.scalar(root)),
    );
  const roots = localStatements(source.body).flatMap(rootsOf);
  const out = new Encoder();
  const nodes = nodesOf(roots);
  const values = new ValueWriter(out, task ? 2 : 1, roots, nodes);
  const block = task ? values.newLocal("i32") : 0;
  const fromSlot = (holder: number, type: string, slot: number): Encoder =>
    out.op("local.get", holder).op(`${type}.load`, 0, SLOT_BYTES * slot);

  function readInputs(): void {
    if (task) {
      const type = wasmTypeOf(task.variable.type);
      fromSlot(0, "i32", 0).op("local.set", block);
      fromSlot(0, type, 1).op("local.get", 1);
      if (type === "i64") out.op("i64.extend_i32_u");
      out.op(`${type}.add`);
      values.keep(task.variable);
      for (const [index, each] of capturedBy(task, addresses).entries()) {
        fromSlot(0, wasmTypeOf(each.type), 2 + index);
        values.keep(each);
      }
    }
    for (const node of nodes) {
      const address = node.op === "var" ? addresses.get(node) : undefined;
      if (address && "of" in address)
        out
          .op("local.get", block)
          .constant("i32", SLOT_BYTES * address.of)
          .op("i32.add");
      else if (address) fromSlot(block, "f64", address.heldIn).op("i32.trunc_sat_f64_u");
      else if (node.op === "param") {
        fromSlot(block, "f64", node.slot);
        if (node.type === "f32") out.op("f32.demote_f64");
        else if (node.type !== "f64") out.op("i64.trunc_sat_f64_s");
        if (node.type === "b32") out.op("i32.wrap_i64");
      } else continue;
      values.keep(node);
    }
  }

  function write(statement: Statement): void {
    const [first] = rootsOf(statement);
    switch (statement.kind) {
      case "block":
        statement.statements.forEach(write);
        return;
      case "store":
        for (const store of rootsOf(statement)) values.push(store);
        values.forget(new Set([statement.address]));
        return;
      case "let":
      case "allocate":
        values.scoped(() => {
          values.push(first);
          if (statement.kind === "allocate")
            out.constant("f64", ELEMENTS[statement.element].bytes).op("f64.mul").op("call", ALLOCATE);
          values.keep(statement.kind === "let" ? statement.variable : statement.address);
          write(statement.body);
          if (statement.kind === "allocate") out.op("call", RELEASE);
        });
        return;
      case "if":
        values.push(first);
        out.open("if");
        values.scoped(() => write(statement.body));
        out.op("else");
        values.scoped(() => write(statement.otherwise));
        out.op("end");
        return;
      case "for":
        values.scoped(() => writeLoop(statement));
        return;
    }
  }

  function writeLoop(loop: For): void {
    const type = wasmTypeOf(loop.variable.type);
    const written = addressesWrittenBy(loop);
    const [from, to] = rootsOf(loop).map((root) => {
      const local = values.newLocal(type);
      values.push(root);
      out.op("local.set", local);
      return local;
    });
    values.forget(written);
    out.op("local.get", from).op("local.get", to).op(`${type}.lt_s`).open("if");
    if (loop.mode === "parallel") startTasks(loop, from, to);
    else {
      values.hoist(hoistableStatements(loop.body).flatMap(rootsOf), written);
      out.open("loop").op("local.get", from);
      values.keep(loop.variable);
      write(loop.body);
      out.op("local.get", from).constant(type, loop.step).op(`${type}.add`).op("local.tee", from);
      out.op("local.get", to).op(`${type}.lt_s`).op("br_if", 0).op("end");
    }
    out.op("end");
  }

  function startTasks(loop: For, from: number, to: number): void {
    const [type, captured, closure] = [
      wasmTypeOf(loop.variable.type),
      capturedBy(loop, addresses),
      values.newLocal("i32"),
    ];
    out
      .constant("f64", SLOT_BYTES * (2 + captured.length))
      .op("call", ALLOCATE)
      .op("local.tee", closure);
    out.op("local.get", block).op("i32.store", 0, 0);
    out.op("local.get", closure).op("local.get", from).op(`${type}.store`, 0, SLOT_BYTES);
    for (const [index, each] of captured.entries()) {
      out.op("local.get", closure);
      values.push(each);
      out.op(`${wasmTypeOf(each.type)}.store`, 0, SLOT_BYTES * (2 + index));
    }
    out.constant("i32", tasks.indexOf(loop)).op("local.get", closure);
    out.op("local.get", to).op("local.get", from).op(`${type}.sub`);
    if (type === "i64") out.op("i32.wrap_i64");
    out.op("call", PARALLEL).op("call", RELEASE);
  }

  readInputs();
  write(source.body);
  return {
    name,
    exported: false,
    parameters: task ? ["i32", "i32"] : ["i32"],
    results: [],
    locals: values.locals,
    code: out.bytes,
  };
}
