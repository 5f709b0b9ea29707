import type { AnyNode } from "acorn";
import { getOrInsert } from "../base/collections.ts";
import { type Code, commaList, js, type Span } from "./code.ts";
import type { Source } from "./source.ts";
import { childrenOf } from "./syntax.ts";
import type { Variables } from "./variables.ts";

/** What the rewriting of one file shares. */
export class Module {
  readonly source: Source;
  readonly variables: Variables;
  /** Every generated name starts with this, and no name in the source does. */
  readonly prefix: string;
  readonly #sites = new Map<string, number>();
  readonly #targets = new Map<AnyNode, number>();

  constructor(source: Source, variables: Variables) {
    this.source = source;
    this.variables = variables;
    let prefix = "$c";
    while (source.text.includes(prefix)) prefix += "c";
    this.prefix = prefix;
  }

  site({ start }: Span, name?: string): Code {
    const { line, column } = this.source.siteAt(start);
    const entry = JSON.stringify(name ? [line, column, name] : [line, column]);
    return `${this.prefix}at(${getOrInsert(this.#sites, entry, () => this.#sites.size)})`;
  }

  /** Both declarations are hoisted, so they serve a function that a circular import calls early. */
  preamble(): Code {
    const [hooks, at] = [this.prefix, `${this.prefix}at`];
    const table = `${hooks}.sites(${JSON.stringify(this.source.file)}, [${[...this.#sites.keys()]}])`;
    return `import * as ${hooks} from "calotype/hooks"; function ${at}(index) { return (${at}.sites ??= ${table})[index]; }`;
  }

  /** The number of a statement's `break`. Its `continue` is the next one, and `return` is 0. */
  targetOf(statement: AnyNode): number {
    return getOrInsert(this.#targets, statement, () => 2 * this.#targets.size + 1);
  }

  boxOf(name: string): string {
    return `${this.prefix}_${name}`;
  }
}

/** Where a node stands. */
export interface Context {
  readonly module: Module;
  readonly rewrite: (node: AnyNode, context: Context) => Code;
  /** Whether a directive covers it. */
  readonly transformed: boolean;
  /** Whether branches and loops become closures. In code that may suspend, each outermost statement decides. */
  readonly lowered: boolean;
  /** The target of each jump in reach that gives a `Jump`, by its spelling. */
  readonly jumps: ReadonlyMap<string, number>;
  readonly privateMethods: readonly string[];
  /** The variable that the expression's value goes to. */
  readonly name?: string;
}

/** A call of one of `calotype/hooks`. */
export function hook({ module }: Context, name: string, ...args: Code[]): Code {
  return js`${module.prefix}.${name}(${commaList(args)})`;
}

/** A call of a hook that takes the site of `node` first. */
export function hookAt(context: Context, node: Span, name: string, ...args: Code[]): Code {
  return [{ start: node.start, end: node.start }, hook(context, name, context.module.site(node), ...args)];
}

/** The node's own text, with its children rewritten. */
export function copy(
  node: AnyNode,
  context: Context,
  rewrite = (child: AnyNode) => context.rewrite(child, context),
): Code {
  return splice(node, childrenOf(node), rewrite);
}

export function splice<Child extends Span>(
  span: Span,
  children: readonly Child[],
  rewrite: (child: Child) => Code,
): Code {
  const parts: Code[] = [];
  let end = span.start;
  for (const child of children) {
    // A shorthand property or specifier has two children in one place.
    if (child.start < end) continue;
    parts.push({ start: end, end: child.start }, rewrite(child));
    end = child.end;
  }
  return [parts, { start: end, end: span.end }];
}
