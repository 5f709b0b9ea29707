import type * as Syntax from "acorn";
import type { AnyNode } from "acorn";
import { assign, declaration } from "./assignments.ts";
import { type Code, commaList, js } from "./code.ts";
import { type Context, hook, hookAt } from "./context.ts";
import { condition } from "./expressions.ts";
import { statementList } from "./statements.ts";
import { boundBy, isLoop, jumpsOutOf, suspends } from "./syntax.ts";

/**
 * Branches and loops become calls whose arms and bodies are closures, so that the tracer can run both arms, or a
 * body many times. A jump returns a `Jump` from its closure, and each statement that it leaves passes it on:
 *
 *     if (a) return b;    ⇒    { const jump = when(a, () => { return jump(0, b); }); if (jump) return jump; }
 *
 * A statement that waits or yields, or that jumps out to one that does, keeps its own form and needs plain tests.
 */
export function controlFlow(node: AnyNode, outer: Context): Code | undefined {
  if (!isLoop(node) && !["IfStatement", "SwitchStatement", "LabeledStatement"].includes(node.type)) return undefined;
  const context = { ...outer, lowered: outer.lowered || (!suspends(node) && jumpsOutOf(node).length === 0) };
  switch (node.type) {
    case "IfStatement":
      return ifStatement(node, context);
    case "SwitchStatement":
      return switchStatement(node, context);
    case "LabeledStatement":
      return labeledStatement(node, context);
    case "ForInStatement":
    case "ForOfStatement":
      return forEach(node, withJumpsTo(node, context));
    default:
      return loop(node as TestedLoop, withJumpsTo(node, context));
  }
}

function withJumps(context: Context, ...jumps: [spelling: string, target: number][]): Context {
  return context.lowered ? { ...context, jumps: new Map([...context.jumps, ...jumps]) } : context;
}

function withJumpsTo(loop: AnyNode, context: Context): Context {
  const target = context.module.targetOf(loop);
  return withJumps(context, ["break", target], ["continue", target + 1]);
}

function block(node: AnyNode, context: Context): Code {
  return js`{ ${context.rewrite(node, context)}\n}`;
}

/** A statement that runs `call`, and passes on any jump out of `node`. */
function completing(node: AnyNode, call: Code, context: Context): Code {
  const jump = `${context.module.prefix}jump`;
  return jumpsOutOf(node).length === 0 ? js`${call};` : js`{ const ${jump} = ${call}; if (${jump}) return ${jump}; }`;
}

function plain(test: AnyNode, context: Context, code = condition(test, context)): Code {
  return hookAt(context, test, "decided", code);
}

function ifStatement(node: Syntax.IfStatement, context: Context): Code {
  const [yes, no] = [block(node.consequent, context), node.alternate ? block(node.alternate, context) : "{}"];
  if (!context.lowered) return js`if (${plain(node.test, context)}) ${yes} else ${no}`;
  const test = condition(node.test, context);
  return completing(node, hookAt(context, node, "when", test, js`() => ${yes}`, js`() => ${no}`), context);
}

function switchStatement(node: Syntax.SwitchStatement, outer: Context): Code {
  const target = outer.module.targetOf(node);
  const context = withJumps(outer, ["break", target]);
  const of = (part: AnyNode): Code => context.rewrite(part, context);
  const clauses = (label: (test: AnyNode | null | undefined, index: number) => Code): Code =>
    node.cases.map(({ test, consequent }, index) => js`${label(test, index)}: ${statementList(consequent, context)}\n`);
  if (!context.lowered) {
    const value = (part: AnyNode): Code => plain(part, context, of(part));
    return js`switch (${value(node.discriminant)}) { ${clauses((test) => (test ? js`case ${value(test)}` : "default"))}}`;
  }
  const from = `${context.module.prefix}from`;
  const tests = js`[${commaList(node.cases.map(({ test }) => (test ? js`() => ${of(test)}` : "void 0")))}]`;
  const runFrom = js`(${from}) => { switch (${from}) { ${clauses((_test, index) => `case ${index}`)}} }`;
  return completing(node, hookAt(context, node, "cases", target, of(node.discriminant), tests, runFrom), context);
}

function labeledStatement(node: Syntax.LabeledStatement, context: Context): Code {
  const { module } = context;
  const { name } = node.label;
  if (!context.lowered) return js`${name}: ${context.rewrite(node.body, context)}`;
  let labelled: AnyNode = node;
  while (labelled.type === "LabeledStatement") labelled = labelled.body;
  const target = module.targetOf(node);
  const inner = withJumps(context, [`break ${name}`, target], [`continue ${name}`, module.targetOf(labelled) + 1]);
  return completing(node, hook(context, "breakable", target, js`() => ${block(node.body, inner)}`), context);
}

function forEach(node: Syntax.ForInStatement | Syntax.ForOfStatement, context: Context): Code {
  const { module, rewrite } = context;
  const item = `${module.prefix}item`;
  const { left, right } = node;
  const binding = left.type === "VariableDeclaration" ? declaration(left, context, item) : assign(left, item, context);
  const body = js`{ ${binding}; ${block(node.body, context)} }`;
  const items =
    node.type === "ForInStatement" ? hook(context, "keysIn", rewrite(right, context)) : rewrite(right, context);
  if (!context.lowered)
    return js`for ${"await" in node && node.await ? "await " : ""}(const ${item} of ${items}) ${body}`;
  return completing(
    node,
    hookAt(context, node, "each", module.targetOf(node), items, js`(${item}) => ${body}`),
    context,
  );
}

type TestedLoop = Syntax.ForStatement | Syntax.WhileStatement | Syntax.DoWhileStatement;

function loop(node: TestedLoop, context: Context): Code {
  const { module, rewrite } = context;
  const { init, update } = node.type === "ForStatement" ? node : { init: undefined, update: undefined };
  const declared = init?.type === "VariableDeclaration" && init.kind === "let" ? init.declarations : [];
  const counters = declared
    .flatMap((each) => boundBy(each.id))
    .flatMap(({ id }) => (module.variables.needsBox(id) ? [module.boxOf(id.name)] : []));
  const [start, step] = [init ? rewrite(init, context) : "", update ? rewrite(update, context) : "void 0"];
  const body = block(node.body, context);

  if (!context.lowered) {
    const test = node.test ? plain(node.test, context) : "";
    if (node.type === "DoWhileStatement") return js`do ${body} while (${test});`;
    const renewals = counters.map((counter) => js`${counter} = ${hook(context, "renewed", counter)}`);
    return js`for (${start}; ${test}; ${commaList([...renewals, step])}) ${body}`;
  }
  const part = (name: string, code: Code): Code => js`${name}: (${commaList(counters)}) => ${code}`;
  const parts = commaList([
    `target: ${module.targetOf(node)}`,
    `bodyFirst: ${node.type === "DoWhileStatement"}`,
    part("test", node.test ? condition(node.test, context) : "true"),
    part("update", step),
    part("body", body),
  ]);
  const call = hookAt(context, node, "loop", js`{ ${parts} }`, js`[${commaList(counters)}]`);
  return js`{ ${start}; ${completing(node, call, context)} }`;
}
