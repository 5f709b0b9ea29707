import type { AnyNode, AssignmentExpression, Identifier, LogicalExpression, UnaryExpression } from "acorn";
import { assign, targetOf } from "./assignments.ts";
import { type Code, js } from "./code.ts";
import { type Context, copy, hook, hookAt } from "./context.ts";
import { named } from "./functions.ts";
import { access, argumentList } from "./members.ts";
import { suspends } from "./syntax.ts";

const BINARY: Readonly<Record<string, string>> = {
  ...{ "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder", "**": "raise" },
  ...{ "&": "bitAnd", "|": "bitOr", "^": "bitXor", "<<": "shiftLeft", ">>": "shiftRight", ">>>": "shiftRightUnsigned" },
  ...{ "<": "less", "<=": "lessOrEqual", ">": "greater", ">=": "greaterOrEqual", instanceof: "instanceOf" },
  ...{ "===": "same", "!==": "notSame", "==": "alike", "!=": "notAlike" },
};

const UNARY: Readonly<Record<string, string>> = { "-": "negate", "+": "plus", "~": "bitNot", typeof: "typeOf" };
const LOGICAL: Readonly<Record<string, string>> = { "&&": "and", "||": "or", "??": "coalesce" };

/** Rewrites an expression of transformed code, or gives `undefined` for a node that only its children change. */
export function expression(node: AnyNode, context: Context): Code | undefined {
  const of = (child: AnyNode): Code => context.rewrite(child, context);
  switch (node.type) {
    case "Identifier":
      return identifier(node, context);
    case "SequenceExpression":
      return js`(${copy(node, context)})`;
    case "ArrayExpression":
      return hook(context, "made", copy(node, context));
    case "TemplateLiteral":
      return copy(node, context, (part) =>
        part.type === "TemplateElement" ? part : hookAt(context, part, "text", of(part)),
      );
    case "TaggedTemplateExpression":
      return [hookAt(context, node, "tag", access(node.tag, "method", context)), copy(node.quasi, context)];
    case "MemberExpression":
    case "CallExpression":
    case "ChainExpression":
      return access(node, "get", context);
    case "NewExpression":
      return hookAt(context, node, "create", of(node.callee), argumentList(node.arguments, context));
    case "UnaryExpression":
      return unary(node, context);
    case "BinaryExpression":
      return node.operator === "in"
        ? undefined
        : hookAt(context, node, BINARY[node.operator], of(node.left), of(node.right));
    case "LogicalExpression":
      return logical(node, of, context);
    case "ConditionalExpression": {
      const [test, yes, no] = [condition(node.test, context), of(node.consequent), of(node.alternate)];
      if (!suspends(node.consequent) && !suspends(node.alternate)) {
        return hookAt(context, node, "conditional", test, js`() => ${yes}`, js`() => ${no}`);
      }
      return js`(${hookAt(context, node, "decided", test)} ? ${yes} : ${no})`;
    }
    case "AssignmentExpression":
      return assignment(node, context);
    case "UpdateExpression":
      return hookAt(
        context,
        node,
        "step",
        targetOf(node.argument, context),
        node.operator === "++" ? 1 : -1,
        `${node.prefix}`,
      );
    case "YieldExpression":
      return node.argument && !node.delegate
        ? js`yield ${hookAt(context, node, "give", of(node.argument))}`
        : undefined;
    default:
      return undefined;
  }
}

function identifier(node: Identifier, { module }: Context): Code {
  return module.variables.isBoxed(node) ? `${module.boxOf(node.name)}.value` : node;
}

/** An expression of which only the truth matters, so that `n && ok` need not be a number on some paths. */
export function condition(node: AnyNode, context: Context): Code {
  if (node.type !== "LogicalExpression" || node.operator === "??") return context.rewrite(node, context);
  return logical(node, (operand) => hook(context, "truth", condition(operand, context)), context);
}

function logical(node: LogicalExpression, operand: (node: AnyNode) => Code, context: Context): Code {
  const [left, right] = [operand(node.left), operand(node.right)];
  if (suspends(node.right)) return js`(${hookAt(context, node, "decided", left)} ${node.operator} (${right}))`;
  return hookAt(context, node, LOGICAL[node.operator], left, js`() => ${right}`);
}

function unary(node: UnaryExpression, context: Context): Code | undefined {
  const { operator, argument } = node;
  if (operator === "void" || argument.type === "Literal") return undefined;
  if (operator === "!") return hookAt(context, node, "not", condition(argument, context));
  if (operator === "delete") {
    const property = argument.type === "ChainExpression" ? argument.expression : argument;
    return property.type === "MemberExpression" ? js`(${access(property, "remove", context)} ?? true)` : undefined;
  }
  // `typeof` alone may name a global that does not exist.
  if (operator === "typeof" && argument.type === "Identifier" && context.module.variables.isGlobal(argument))
    return node;
  return hookAt(context, node, UNARY[operator], context.rewrite(argument, context));
}

function assignment(node: AssignmentExpression, context: Context): Code {
  const right = named(node.right, node.left, context);
  if (node.operator === "=") return assign(node.left, right, context);
  const operator = node.operator.slice(0, -1);
  const target = targetOf(node.left, context);
  const { prefix } = context.module;
  if (operator in BINARY) {
    return hookAt(context, node, "compound", `${prefix}.${BINARY[operator]}`, hook(context, "opened", target), right);
  }
  if (suspends(node.right))
    return js`(${hookAt(context, node, "decidedTarget", target)}.value ${node.operator} ${right})`;
  return hookAt(context, node, "logical", `${prefix}.${LOGICAL[operator]}`, target, js`() => ${right}`);
}
