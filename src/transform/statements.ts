import type { AnyNode, CatchClause, TryStatement } from "acorn";
import {
  bindingPattern,
  boxDeclarator,
  companionsOf,
  declaration,
  declarationAsWritten,
  declareAll,
} from "./assignments.ts";
import { type Code, js } from "./code.ts";
import { type Context, copy, hook, hookAt, splice } from "./context.ts";
import { controlFlow } from "./control-flow.ts";
import { isCovered, mark, scopePrologue } from "./functions.ts";
import { DIRECTIVE, directiveOf, isFunction, jumpsOutOf, spellingOf } from "./syntax.ts";

/** The statements of one block. The directive is dropped, so that transforming the result again changes nothing. */
export function statementList(statements: readonly AnyNode[], context: Context): Code {
  if (statements.length === 0) return "";
  const declarations = statements.map((each) => ("declaration" in each && each.declaration) || each);
  const hoisted = declarations.map((each) =>
    each.type === "FunctionDeclaration" ? afterDeclaration(each, context) : "",
  );
  const span = { start: statements[0].start, end: statements[statements.length - 1].end };
  const rewritten = splice(span, statements, (each) => {
    if (directiveOf(each) === DIRECTIVE) return "";
    // Generated code may start with a parenthesis, which would continue a statement that has no semicolon.
    return [
      context.rewrite(each, context),
      ";",
      each.type === "ClassDeclaration" ? afterDeclaration(each, context) : "",
    ];
  });
  return [hoisted, rewritten];
}

function afterDeclaration(
  node: AnyNode & { type: "FunctionDeclaration" | "ClassDeclaration" },
  context: Context,
): Code {
  if (!node.id) return "";
  return [
    isFunction(node) && isCovered(node, context) ? [mark(node.id.name, node, context), ";"] : "",
    context.module.variables.needsBox(node.id) ? declareAll([boxDeclarator(node.id.name, context)]) : "",
  ];
}

/** Rewrites a statement of transformed code, or gives `undefined` for a node that only its children change. */
export function statement(node: AnyNode, context: Context): Code | undefined {
  switch (node.type) {
    case "VariableDeclaration":
      return declaration(node, context);
    case "ExportNamedDeclaration":
      if (node.declaration?.type !== "VariableDeclaration") return undefined;
      return js`export ${declarationAsWritten(node.declaration, context)}`;
    case "StaticBlock": {
      const inner = { ...context, lowered: true };
      return js`static { ${scopePrologue(node, inner)}${statementList(node.body, inner)}\n}`;
    }
    case "ReturnStatement": {
      const value = node.argument ? context.rewrite(node.argument, context) : "void 0";
      const target = context.jumps.get("return");
      return js`return ${target === undefined ? hookAt(context, node, "give", value) : hookAt(context, node, "jump", target, value)}`;
    }
    case "BreakStatement":
    case "ContinueStatement": {
      const target = context.jumps.get(spellingOf(node));
      return target === undefined ? node : js`return ${hookAt(context, node, "jump", target)}`;
    }
    case "ThrowStatement":
      return js`throw ${hookAt(context, node, "thrown", context.rewrite(node.argument, context))}`;
    case "TryStatement":
      return tryStatement(node, context);
    case "CatchClause":
      return catchClause(node, context);
    default:
      return controlFlow(node, context);
  }
}

function tryStatement(node: TryStatement, context: Context): Code | undefined {
  if (!node.finalizer || !context.lowered || jumpsOutOf(node).length === 0) return undefined;
  const pending = `${context.module.prefix}pending`;
  const guarded = copy(node, context, (part) => {
    const code = context.rewrite(part, context);
    return part === node.finalizer ? js`{ ${hookAt(context, node, "requireNoExitsSince", pending)}; ${code} }` : code;
  });
  return js`{ const ${pending} = ${hook(context, "pendingExits")}; ${guarded} }`;
}

function catchClause({ param, body }: CatchClause, context: Context): Code | undefined {
  if (!param) return undefined;
  const companions = declareAll(companionsOf([param], context));
  return js`catch (${bindingPattern(param, context)}) { ${companions}${context.rewrite(body, context)} }`;
}
