import type { AnyNode, Function as FunctionNode, Identifier, Pattern } from "acorn";
import { getOrInsert } from "../base/collections.ts";

// Questions about the syntax tree.

export const DIRECTIVE = "use calotype";

function isNode(value: unknown): value is AnyNode {
  return typeof (value as AnyNode | null)?.type === "string";
}

export function childrenOf(node: AnyNode): AnyNode[] {
  return Object.values(node)
    .flat()
    .filter(isNode)
    .sort((a, b) => a.start - b.start);
}

export function isFunction(node: AnyNode): node is AnyNode & FunctionNode {
  return ["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"].includes(node.type);
}

export function isLoop({ type }: AnyNode): boolean {
  return ["ForStatement", "ForInStatement", "ForOfStatement", "WhileStatement", "DoWhileStatement"].includes(type);
}

export function directiveOf(statement: AnyNode): string | undefined {
  return statement.type === "ExpressionStatement" ? statement.directive : undefined;
}

export function hasDirective(node: AnyNode): boolean {
  const block = isFunction(node) ? node.body : node;
  const hasPrologue = block.type === "Program" || (block !== node && block.type === "BlockStatement");
  return hasPrologue && block.body.some((statement) => directiveOf(statement) === DIRECTIVE);
}

export function contains(node: AnyNode, test: (node: AnyNode) => boolean): boolean {
  return test(node) || childrenOf(node).some((child) => contains(child, test));
}

const suspending = new WeakMap<AnyNode, boolean>();

/** Whether `node` waits or yields, and so cannot move into a closure. */
export function suspends(node: AnyNode): boolean {
  return getOrInsert(suspending, node, () => {
    if (node.type === "AwaitExpression" || node.type === "YieldExpression") return true;
    if (node.type === "ForOfStatement" && node.await) return true;
    if (node.type === "VariableDeclaration" && node.kind === "await using") return true;
    return !isFunction(node) && childrenOf(node).some(suspends);
  });
}

const escaping = new WeakMap<AnyNode, readonly string[]>();

/** The jumps that leave a statement, spelled as in the source: `return`, `break` or `continue outer`. */
export function jumpsOutOf(node: AnyNode): readonly string[] {
  return getOrInsert(escaping, node, () => {
    if (node.type === "ReturnStatement") return ["return"];
    if (node.type === "BreakStatement" || node.type === "ContinueStatement") return [spellingOf(node)];
    if (!/Statement$|^SwitchCase$|^CatchClause$/.test(node.type)) return [];
    const caught = jumpsCaughtBy(node);
    return [...new Set(childrenOf(node).flatMap(jumpsOutOf))].filter((jump) => !caught.includes(jump));
  });
}

export function spellingOf({ type, label }: { type: string; label?: Identifier | null }): string {
  return `${type === "BreakStatement" ? "break" : "continue"}${label ? ` ${label.name}` : ""}`;
}

function jumpsCaughtBy(node: AnyNode): string[] {
  if (node.type === "LabeledStatement") return [`break ${node.label.name}`, `continue ${node.label.name}`];
  return isLoop(node) ? ["break", "continue"] : node.type === "SwitchStatement" ? ["break"] : [];
}

export interface Bound {
  readonly id: Identifier;
  readonly parent?: AnyNode;
}

/** The variables that a pattern declares. */
export function boundBy(pattern: Pattern | null, parent?: AnyNode): Bound[] {
  switch (pattern?.type) {
    case "Identifier":
      return [{ id: pattern, parent }];
    case "ArrayPattern":
      return pattern.elements.flatMap((element) => boundBy(element, pattern));
    case "ObjectPattern":
      return pattern.properties.flatMap((each) => boundBy(each.type === "Property" ? each.value : each, pattern));
    case "AssignmentPattern":
      return boundBy(pattern.left, pattern);
    case "RestElement":
      return boundBy(pattern.argument, pattern);
    default:
      return [];
  }
}

/** The name of a property whose key is written out. */
export function staticKeyOf({ key, computed }: { key: AnyNode; computed: boolean }): string | undefined {
  if (computed) return undefined;
  return key.type === "Identifier" ? key.name : key.type === "Literal" ? String(key.value) : undefined;
}
