import type { AnyNode, Program } from "acorn";
import { type Code, js, type Rendered, render } from "./code.ts";
import { type Context, copy, Module } from "./context.ts";
import { expression } from "./expressions.ts";
import {
  classBody,
  definition,
  functionCode,
  functionExpression,
  isCovered,
  named,
  objectLiteral,
  scopePrologue,
} from "./functions.ts";
import { isTypeScript, parseSource, readSource, type Source, type TypeScriptCompiler } from "./source.ts";
import { statement, statementList } from "./statements.ts";
import { contains, DIRECTIVE, directiveOf, hasDirective, isFunction } from "./syntax.ts";
import { Variables } from "./variables.ts";

/** Matches every directive, and so few other things that most files are never parsed. */
const POSSIBLE_DIRECTIVE = new RegExp(`(?:^|[{;]|\\*/)\\s*(["'])${DIRECTIVE}\\1`, "m");

export function mayHaveDirective(text: string): boolean {
  return POSSIBLE_DIRECTIVE.test(text);
}

/** `transform`, for a caller that loads the large TypeScript compiler in its own time. */
export function transformModule(text: string, file: string, compiler: TypeScriptCompiler): Rendered | undefined {
  if (!isTypeScript(file) && !mayHaveDirective(text)) return undefined;
  const source = readSource(text, file, compiler);
  const program = mayHaveDirective(text) ? parseSource(source) : undefined;
  if (program && contains(program, hasDirective)) return render(rewriteProgram(program, source), source);
  return isTypeScript(file) ? render({ start: 0, end: source.text.length }, source) : undefined;
}

function rewriteProgram(program: Program, source: Source): Code {
  const module = new Module(source, new Variables(program));
  const transformed = hasDirective(program);
  const context = { module, rewrite, transformed, lowered: false, jumps: new Map(), privateMethods: [] };
  const directives = program.body.filter((each) => directiveOf(each) !== undefined);
  const header = [
    { start: 0, end: program.body[0].start },
    directives.map((each) => (directiveOf(each) === DIRECTIVE ? "" : [each, ";"])),
  ];
  const statements = statementList(program.body.slice(directives.length), context);
  return [header, module.preamble(), transformed ? scopePrologue(program, context) : "", statements, "\n"];
}

/** Outside transformed code only the functions with a directive change, and what it takes to mark them. */
function rewrite(node: AnyNode, context: Context): Code {
  if (isFunction(node) && isCovered(node, context)) {
    if (node.type === "FunctionDeclaration" && node.id) return functionCode(node, context);
    return functionExpression(node, context, node.type === "FunctionDeclaration" ? "default" : undefined);
  }
  if (!context.transformed && !contains(node, hasDirective)) return node;
  switch (node.type) {
    case "BlockStatement":
      return js`{ ${statementList(node.body, context)}\n}`;
    case "ObjectExpression":
      return objectLiteral(node, context);
    case "ClassBody":
      return classBody(node, context);
    case "Property":
    case "MethodDefinition":
    case "PropertyDefinition":
      return definition(node, context);
    case "VariableDeclarator":
      return copy(node, context, (child) => named(child, child === node.init ? node.id : undefined, context));
    default:
      return (
        (context.transformed ? (expression(node, context) ?? statement(node, context)) : undefined) ??
        copy(node, context)
      );
  }
}
