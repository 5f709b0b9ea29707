import type { AnyNode, Expression, Pattern, VariableDeclaration } from "acorn";
import { type Code, commaList, js } from "./code.ts";
import { type Context, copy, hook, hookAt } from "./context.ts";
import { named } from "./functions.ts";
import { keyOf } from "./members.ts";
import { boundBy } from "./syntax.ts";

// Assignments and declarations. Every target becomes an object with a `value`, so destructuring stays JavaScript's.

export function targetOf(node: AnyNode, context: Context): Code {
  const { module, rewrite } = context;
  if (node.type === "Identifier" && module.variables.isBoxed(node)) {
    return js`${module.boxOf(node.name)}.at(${module.site(node)})`;
  }
  if (node.type === "MemberExpression" && node.object.type !== "Super") {
    return hookAt(context, node, "member", rewrite(node.object, context), keyOf(node, context));
  }
  const [place, value] = [copy(node, context), `${module.prefix}value`];
  return hookAt(context, node, "outer", js`() => ${place}`, js`(${value}) => { ${place} = ${value}; }`);
}

/** Rewrites a pattern's defaults and keys, and gives its variables and properties to `leaf`. */
function pattern(node: AnyNode, context: Context, leaf: (node: AnyNode) => Code): Code {
  const inner = (child: AnyNode): Code => pattern(child, context, leaf);
  switch (node.type) {
    case "Identifier":
    case "MemberExpression":
      return leaf(node);
    case "AssignmentPattern":
      return js`${inner(node.left)} = ${named(node.right, node.left, context)}`;
    case "Property":
      return js`${node.computed ? js`[${context.rewrite(node.key, context)}]` : node.key}: ${inner(node.value)}`;
    default:
      return copy(node, context, inner);
  }
}

export function assign(target: Pattern, value: Code, context: Context): Code {
  return js`(${pattern(target, context, (leaf) => js`${targetOf(leaf, context)}.value`)} = ${value})`;
}

export function bindingPattern(node: Pattern, context: Context): Code {
  return pattern(node, context, (leaf) => leaf);
}

/** The declarators that have to follow those of `patterns`: boxes, and notes about rests and defaults. */
export function companionsOf(patterns: readonly Pattern[], context: Context): Code[] {
  const { module } = context;
  return patterns
    .flatMap((each) => boundBy(each))
    .flatMap(({ id, parent }) => [
      ...(parent?.type === "RestElement" ? [js`{} = ${hook(context, "made", id.name)}`] : []),
      ...(parent?.type === "AssignmentPattern" ? [js`{} = [${hookAt(context, id, "defaulted", id.name)}]`] : []),
      ...(module.variables.needsBox(id) ? [boxDeclarator(id.name, context)] : []),
    ]);
}

export function boxDeclarator(name: string, context: Context): Code {
  return js`${context.module.boxOf(name)} = ${hook(context, "box", name)}`;
}

export function declareAll(declarators: readonly Code[]): Code {
  return declarators.length === 0 ? "" : js`let ${commaList(declarators)};`;
}

/** `value` stands in for the initializer in the head of a `for…of` or `for…in`. */
export function declaration(node: VariableDeclaration, context: Context, value?: Code): Code {
  // A `var` may be declared anywhere in its function, and so inside what becomes a closure.
  if (node.kind !== "var") return declarationAsWritten(node, context, value);
  const assignments = node.declarations.flatMap(({ id, init }) => {
    const initial = value ?? initializer(init, id, context);
    return initial === undefined ? [] : [assign(id, initial, context)];
  });
  return commaList(assignments);
}

export function declarationAsWritten(node: VariableDeclaration, context: Context, value?: Code): Code {
  const declarators = node.declarations.flatMap(({ id, init }) => {
    const initial = value ?? initializer(init, id, context);
    return [
      [bindingPattern(id, context), initial === undefined ? "" : js` = ${initial}`],
      ...companionsOf([id], context),
    ];
  });
  return js`${node.kind} ${commaList(declarators)}`;
}

function initializer(init: Expression | null | undefined, id: Pattern, context: Context): Code | undefined {
  return init ? named(init, id, context) : undefined;
}
