import type { AnyNode, Identifier, Program } from "acorn";
import { analyze, type Scope, type Variable } from "eslint-scope";
import type { Span } from "./code.ts";
import { boundBy, childrenOf, hasDirective, isFunction } from "./syntax.ts";

/**
 * Which variables live in boxes. A write under a per-pixel condition has to be undone and merged, so each variable
 * that transformed code declares and reassigns gets a box beside it, and all its uses go to the box.
 */
export class Variables {
  readonly #boxedUses = new Set<unknown>();
  readonly #boxedDeclarations = new Set<unknown>();
  readonly #resolved = new Set<unknown>();
  readonly #hoisted = new Map<unknown, Hoisted[]>();
  readonly #usingArguments = new Set<unknown>();

  constructor(program: Program) {
    const options = { ecmaVersion: 2025, sourceType: "module", fallback: "iteration" } as const;
    const exported = exportedNames(program);
    for (const scope of analyze(program as never, options).scopes) {
      const transformed = isTransformed(scope);
      for (const variable of scope.variables) {
        for (const { identifier } of variable.references) this.#resolved.add(identifier);
        if (variable.defs.length === 0 && variable.references.length > 0) this.#usingArguments.add(scope.block);
        if (transformed) this.#classify(variable, scope, scope.type === "module" && exported.has(variable.name));
      }
    }
  }

  #classify({ name, defs, references, identifiers }: Variable, scope: Scope, exported: boolean): void {
    const kinds = defs.map((def) => (def.type === "Variable" ? def.parent.kind : def.type));
    const isVar = kinds.includes("var");
    const assignable = scope.type !== "function-expression-name" && scope.type !== "class";
    const mutable =
      assignable && kinds.some((kind) => !["const", "using", "await using", "ImportBinding"].includes(kind));
    const boxed = !exported && mutable && (isVar || references.some((use) => use.isWrite() && !use.init));
    if (isVar && kinds.every((kind) => kind === "var")) {
      this.#hoisted.set(scope.block, [...this.hoistedIn(scope.block as AnyNode), { name, boxed }]);
    }
    if (!boxed) return;
    const early = isVar && kinds.length === 1 ? undefined : beforeBox(defs[0]);
    for (const identifier of identifiers) this.#boxedDeclarations.add(identifier);
    for (const { identifier } of references) {
      const { start } = identifier as unknown as Identifier;
      if (!early || start < early.start || start >= early.end) this.#boxedUses.add(identifier);
    }
  }

  isBoxed(use: Identifier): boolean {
    return this.#boxedUses.has(use);
  }

  needsBox(declared: Identifier): boolean {
    return this.#boxedDeclarations.has(declared);
  }

  isGlobal(use: Identifier): boolean {
    return !this.#resolved.has(use);
  }

  /** The `var`s of a function, static block or module. */
  hoistedIn(scope: AnyNode): readonly Hoisted[] {
    return this.#hoisted.get(scope) ?? [];
  }

  usesArguments(owner: AnyNode): boolean {
    return this.#usingArguments.has(owner);
  }
}

export interface Hoisted {
  readonly name: string;
  readonly boxed: boolean;
}

function isTransformed(scope: Scope | null): boolean {
  if (scope === null) return false;
  return (
    (scope.type !== "function-expression-name" && hasDirective(scope.block as AnyNode)) || isTransformed(scope.upper)
  );
}

/** The pattern that declares a variable runs before its box exists. */
function beforeBox(definition: Variable["defs"][number]): Span | undefined {
  const node = definition.node as AnyNode;
  if (node.type === "VariableDeclarator")
    return (definition.parent as { kind: string }).kind === "var" ? undefined : node.id;
  if (node.type === "CatchClause") return node.param ?? undefined;
  return definition.type === "Parameter" && isFunction(node) ? { start: node.start, end: node.body.start } : undefined;
}

function exportedNames(program: Program): Set<string> {
  const declared = (node: AnyNode): string[] => {
    if (node.type === "ExportSpecifier") return node.local.type === "Identifier" ? [node.local.name] : [];
    if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration") return node.id ? [node.id.name] : [];
    if (node.type !== "VariableDeclaration") return [];
    return node.declarations.flatMap((each) => boundBy(each.id)).map(({ id }) => id.name);
  };
  const exports = program.body.filter(({ type }) => type.startsWith("Export"));
  return new Set(exports.flatMap(childrenOf).flatMap(declared));
}
