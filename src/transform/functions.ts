import type { AnyNode, ClassBody, Function as FunctionNode, ObjectExpression, Pattern, Property } from "acorn";
import { bindingPattern, boxDeclarator, companionsOf, declareAll } from "./assignments.ts";
import { type Code, commaList, js } from "./code.ts";
import { type Context, copy, hook, hookAt, splice } from "./context.ts";
import { statementList } from "./statements.ts";
import { childrenOf, contains, hasDirective, isFunction, jumpsOutOf, staticKeyOf } from "./syntax.ts";

// Functions, classes and object literals. Each transformed function is marked, so that it is known by its identity.

type AnyFunction = AnyNode & FunctionNode;

export function isCovered(node: AnyNode, context: Context): boolean {
  return isFunction(node) && (context.transformed || hasDirective(node));
}

/** An expression whose value goes to `target`, which names its function or its stages. */
export function named(node: AnyNode, target: AnyNode | string | undefined, context: Context): Code {
  const name = typeof target === "object" ? (target.type === "Identifier" ? target.name : undefined) : target;
  if (isFunction(node) && isCovered(node, context))
    return functionExpression(node, context, node.id ? undefined : name);
  return context.rewrite(node, { ...context, name: name ?? context.name });
}

export function functionExpression(node: AnyFunction, context: Context, name?: string): Code {
  return mark(functionCode(node, context), node, context, name);
}

export function mark(callee: Code, node: AnyFunction, context: Context, name?: string): Code {
  const variadic = node.params.at(-1)?.type === "RestElement" || context.module.variables.usesArguments(node);
  const naming = name === undefined ? [] : [JSON.stringify(name)];
  return hook(context, "transformed", callee, variadic ? "1 / 0" : node.params.length, ...naming);
}

export function functionCode(node: AnyFunction, outer: Context, asMethod = false): Code {
  const maySuspend = node.async || node.generator;
  const context = { ...outer, transformed: true, lowered: !maySuspend, jumps: new Map(), name: undefined };
  const parameter = (each: Pattern): Code => bindingPattern(each, context);
  const head =
    node.type === "ArrowFunctionExpression"
      ? js`${node.async ? "async " : ""}(${commaList(node.params.map(parameter))}) => `
      : splice({ start: node.start, end: node.body.start }, node.params, parameter);
  const prologue = [scopePrologue(node, context), declareAll(companionsOf(node.params, context))];
  if (node.body.type !== "BlockStatement") {
    return js`${head}{ ${prologue} return ${hookAt(context, node.body, "give", context.rewrite(node.body, context))}; }`;
  }

  const { body } = node.body;
  const constructs =
    !asMethod &&
    node.type !== "ArrowFunctionExpression" &&
    contains(node.body, ({ type }) => type === "ThisExpression");
  const entry = constructs ? js`new.target && ${hook(context, "made", "this")};` : "";
  const returnsEarly = body.some((each) => each.type !== "ReturnStatement" && jumpsOutOf(each).length > 0);
  if (maySuspend || !returnsEarly) return js`${head}{ ${entry}${prologue}${statementList(body, context)}\n}`;
  const statements = statementList(body, { ...context, jumps: new Map([["return", 0]]) });
  return js`${head}{ ${entry}return ${hookAt(context, node, "body", js`() => { ${prologue}${statements}\n}`)}; }`;
}

/** Declares the `var`s of a function, static block or module, and the temporary of chains that wait. */
export function scopePrologue(owner: AnyNode, context: Context): Code {
  const { variables, prefix } = context.module;
  const hoisted = variables.hoistedIn(owner);
  return [
    context.lowered ? "" : `let ${prefix}held;`,
    hoisted.map(({ name }) => `var ${name};`),
    declareAll(hoisted.filter(({ boxed }) => boxed).map(({ name }) => boxDeclarator(name, context))),
  ];
}

function isMethod(node: AnyNode): node is Property {
  return node.type === "Property" && (node.method || node.kind !== "init");
}

/** A property, method or field. */
export function definition(node: AnyNode & { key: AnyNode; computed: boolean }, context: Context): Code {
  if (node.type === "Property" && node.shorthand) return js`${node.key}: ${context.rewrite(node.value, context)}`;
  return copy(node, context, (child) => {
    if (child === node.key) {
      const key = node.computed ? context.rewrite(child, context) : child;
      return node.computed && context.transformed ? hookAt(context, child, "text", key) : key;
    }
    const isBody = isMethod(node) || node.type === "MethodDefinition";
    if (!isBody) return named(child, staticKeyOf(node), context);
    return isCovered(child, context) ? functionCode(child as AnyFunction, context, true) : copy(child, context);
  });
}

function coveredKeys(members: readonly AnyNode[], context: Context): string[] {
  return members.flatMap((each) => {
    const covered = (isMethod(each) || each.type === "MethodDefinition") && isCovered(each.value, context);
    return (covered ? staticKeyOf(each) : undefined) ?? [];
  });
}

export function objectLiteral(node: ObjectExpression, context: Context): Code {
  // A later spread could replace a method with anything.
  const lastSpread = node.properties.findLastIndex(({ type }) => type === "SpreadElement");
  const methods = coveredKeys(node.properties.slice(lastSpread + 1), context);
  const object = context.transformed ? hook(context, "made", copy(node, context)) : copy(node, context);
  return methods.length === 0 ? object : hook(context, "markMethods", object, JSON.stringify(methods));
}

export function classBody(node: ClassBody, outer: Context): Code {
  const privateMethods = node.body.flatMap((each) => {
    const isPrivate =
      each.type === "MethodDefinition" && each.kind === "method" && each.key.type === "PrivateIdentifier";
    return isPrivate && isCovered(each.value, outer) ? [(each.key as { name: string }).name] : [];
  });
  const context = { ...outer, name: undefined, privateMethods: [...outer.privateMethods, ...privateMethods] };
  const members = splice({ start: node.start + 1, end: node.end }, childrenOf(node), (member) => [
    context.rewrite(member, context),
    ";",
  ]);
  if (context.transformed) {
    const born = js`#${context.module.prefix}made = ${hook(context, "made", "this")};`;
    return js`{ static { ${hook(context, "markClass", "this")}; } ${born}${members}`;
  }
  const marks = [true, false].flatMap((isStatic) => {
    const keys = coveredKeys(
      node.body.filter((each) => "static" in each && each.static === isStatic),
      context,
    );
    const holder = isStatic ? "this" : "this.prototype";
    return keys.length === 0 ? [] : [js` static { ${hook(context, "markMethods", holder, JSON.stringify(keys))}; }`];
  });
  return js`{${marks}${members}`;
}
