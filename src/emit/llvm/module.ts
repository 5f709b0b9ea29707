import { SLOT_BYTES } from "../../base/call-block.ts";
import { getOrInsert } from "../../base/collections.ts";
import { ELEMENTS } from "../../base/elements.ts";
import { NATIVE_IMPORTS } from "../../base/native-abi.ts";
import type { Expr, Variable } from "../../ir/expr.ts";
import {
  type Allocate,
  childrenOf,
  type For,
  type If,
  type Statement,
  type Store,
  statementsIn,
} from "../../ir/statement.ts";
import { nodesOf } from "../../ir/traverse.ts";
import { isReal } from "../../ir/types.ts";
import {
  addressesWrittenBy,
  capturedBy,
  type Entries,
  hoistableStatements,
  localStatements,
  tasksIn,
} from "../outline.ts";
import type { NativeTarget } from "./capabilities.ts";
import { typeText } from "./nodes.ts";
import { Selector } from "./select.ts";
import { ValueWriter } from "./values.ts";

/** The schedule has chosen each loop's shape already. A loop that never ends must not be taken for dead code either. */
const FOOTER = `attributes #0 = { nounwind "no-builtins" }
!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"llvm.loop.isvectorized", i32 1}
!3 = !{!"branch_weights", i32 1, i32 30}`;

interface Context {
  readonly target: NativeTarget;
  readonly addresses: Entries["addresses"];
  readonly tasks: readonly For[];
  readonly rootsOf: (statement: Statement) => readonly Expr[];
  readonly declarations: Set<string>;
}

/** A module with the functions that src/base/native-abi.ts describes, in the dialect of LLVM 15. */
export function emitLlvm({ measure, main, addresses }: Entries, target: NativeTarget): string {
  const selectors = new Map<Statement, Selector>();
  const branching = statementsIn(main)
    .concat(statementsIn(measure))
    .filter(({ kind }) => kind === "for" || kind === "if");
  for (const start of [measure, main, ...branching.flatMap(childrenOf)]) {
    const together = localStatements(start, true);
    const selector = new Selector(together, target, (address) => !addresses.has(address as Variable));
    for (const statement of together) selectors.set(statement, selector);
  }
  const roots = new Map<Statement, readonly Expr[]>();
  const context: Context = {
    target,
    addresses,
    tasks: tasksIn(main),
    rootsOf: (statement) =>
      getOrInsert(roots, statement, () => (selectors.get(statement) as Selector).rootsOf(statement)),
    declarations: new Set(Object.values(NATIVE_IMPORTS)),
  };
  const functions = [
    ...context.tasks.map((task, index) =>
      writeFunction(`internal i32 @task${index}(ptr %closure, i64 %index, ptr %scratch)`, task.body, context, task),
    ),
    writeFunction("i32 @measure(ptr %block)", measure, context),
    writeFunction("i32 @main(ptr %block, ptr %scratch, ptr %pool, i32 %threads)", main, context),
  ];
  return [...context.declarations, ...functions, FOOTER, ""].join("\n");
}

function writeFunction(header: string, body: Statement, context: Context, task?: For): string {
  const { addresses, tasks, rootsOf } = context;
  const out = new ValueWriter(context.declarations, context.target.vectorRegisters);
  const { held } = out;
  const slotOf = (holder: string, slot: number): string =>
    out.define(`getelementptr i8, ptr ${holder}, i64 ${SLOT_BYTES * slot}`);
  const fromSlot = (holder: string, slot: number, type: string): string =>
    out.define(`load ${type}, ptr ${slotOf(holder, slot)}`);
  const block = task ? fromSlot("%closure", 0, "ptr") : "%block";

  function readInputs(): void {
    if (task) {
      held.hold(task.variable, [out.define(`add i64 ${fromSlot("%closure", 1, "i64")}, %index`)]);
      for (const [index, each] of capturedBy(task, addresses).entries()) {
        held.hold(each, [fromSlot("%closure", 2 + index, typeText(each))]);
      }
    } else {
      const slots = Math.max(0, ...tasks.map((each) => 2 + capturedBy(each, addresses).length));
      out.write(`%closure = alloca i64, i32 ${slots}`);
    }
    const whole = (slot: number): string => out.define(`fptosi double ${fromSlot(block, slot, "double")} to i64`);
    for (const node of nodesOf(localStatements(body).flatMap(rootsOf))) {
      const address = node.op === "var" ? addresses.get(node) : undefined;
      if (address) {
        held.hold(node, [
          "of" in address ? slotOf(block, address.of) : out.define(`inttoptr i64 ${whole(address.heldIn)} to ptr`),
        ]);
      } else if (node.op === "param") {
        const given = isReal(node.type) ? fromSlot(block, node.slot, "double") : whole(node.slot);
        held.hold(node, [node.type === "f32" ? out.define(`fptrunc double ${given} to float`) : given]);
      }
    }
  }

  function failIf(test: string): void {
    const rest = out.newLabel();
    out.leave(`br i1 ${out.define(test)}, label %failed, label %${rest}`, rest);
  }

  /** `scratch` is the first piece of this thread's scratch that is not in use. */
  function write(statement: Statement, scratch: string): void {
    switch (statement.kind) {
      case "block":
        if (areIndependentStores(statement.statements)) writeStores(statement.statements);
        else for (const each of statement.statements) write(each, scratch);
        return;
      case "store":
        writeStores([statement]);
        return;
      case "let":
        held.scoped(() => {
          held.hold(statement.variable, [out.value(rootsOf(statement)[0])]);
          write(statement.body, scratch);
        });
        return;
      case "allocate":
        held.scoped(() => writeAllocation(statement, scratch));
        return;
      case "if":
        writeBranch(statement, scratch);
        return;
      case "for":
        writeLoop(statement, scratch);
        return;
    }
  }

  function writeStores(stores: readonly Store[]): void {
    const roots = stores.flatMap(rootsOf);
    // A store may change what the next register is computed from.
    if (stores.some(({ address, value }) => readsBack(address, value))) out.together(roots.map(({ args }) => args[1]));
    out.together(roots);
    held.forget(new Set(stores.map(({ address }) => address)));
  }

  function writeAllocation(statement: Allocate, scratch: string): void {
    const bytes = out.define(`fmul ${out.typed(rootsOf(statement)[0])}, ${ELEMENTS[statement.element].bytes}.0`);
    const address = out.define(`call ptr @reserve(ptr ${scratch}, double ${bytes})`);
    failIf(`icmp eq ptr ${address}, null`);
    held.hold(statement.address, [address]);
    write(statement.body, out.define(`load ptr, ptr ${scratch}`));
  }

  function writeBranch(statement: If, scratch: string): void {
    const [yes, no, after] = [out.newLabel(), out.newLabel(), out.newLabel()];
    const odds = statement.isRare ? ", !prof !3" : "";
    out.leave(`br ${out.typed(rootsOf(statement)[0])}, label %${yes}, label %${no}${odds}`, yes);
    held.scoped(() => write(statement.body, scratch));
    out.leave(`br label %${after}`, no);
    held.scoped(() => write(statement.otherwise, scratch));
    out.leave(`br label %${after}`, after);
  }

  function writeLoop(loop: For, scratch: string): void {
    const [from, to] = rootsOf(loop).map((root) => out.value(root));
    const [start, after, written] = [out.newLabel(), out.newLabel(), addressesWrittenBy(loop)];
    held.forget(written);
    out.leave(`br i1 ${out.define(`icmp slt i64 ${from}, ${to}`)}, label %${start}, label %${after}`, start);
    held.scoped(() => {
      if (loop.mode === "parallel") return startTasks(loop, from, to, scratch);
      out.hoist(hoistableStatements(loop.body).flatMap(rootsOf), written);
      out.cycle([loop.variable], [from], (head, exit) => {
        write(loop.body, scratch);
        const next = out.define(`add nsw ${out.typed(loop.variable)}, ${loop.step}`);
        return [
          [next],
          `br i1 ${out.define(`icmp slt i64 ${next}, ${to}`)}, label %${head}, label %${exit}, !llvm.loop !0`,
        ];
      });
    });
    out.leave(`br label %${after}`, after);
  }

  function startTasks(loop: For, from: string, to: string, scratch: string): void {
    const contents = [`ptr ${block}`, `i64 ${from}`, ...capturedBy(loop, addresses).map((each) => out.typed(each))];
    for (const [slot, value] of contents.entries()) out.write(`store ${value}, ptr ${slotOf("%closure", slot)}`);
    const count = out.define(`sub i64 ${to}, ${from}`);
    const args = `ptr %pool, i32 %threads, ptr @task${tasks.indexOf(loop)}, ptr %closure, i64 ${count}, ptr ${scratch}`;
    failIf(`icmp ne i32 ${out.define(`call i32 @parallel(${args})`)}, 0`);
  }

  readInputs();
  write(body, "%scratch");
  out.leave("ret i32 0", "failed");
  out.write("ret i32 1");
  return `define ${header} #0 {\n${out.text}\n}`;
}

function readsBack(address: Expr, value: Expr): boolean {
  return value.free.some((each) => each === address);
}

function areIndependentStores(statements: readonly Statement[]): statements is readonly Store[] {
  const written = new Set(statements.map((each) => each.kind === "store" && each.address));
  return statements.every(
    (each) => each.kind === "store" && each.value.lanes > 1 && !each.value.free.some((used) => written.has(used)),
  );
}
