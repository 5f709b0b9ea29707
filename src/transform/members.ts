import type { AnyNode, CallExpression, MemberExpression } from "acorn";
import { CalotypeError } from "../base/errors.ts";
import { type Code, commaList, js } from "./code.ts";
import { type Context, copy, hook, hookAt } from "./context.ts";
import { suspends } from "./syntax.ts";

// Property accesses and calls, with the chains that `?.` cuts short.

export function keyOf({ property, computed }: MemberExpression, context: Context): Code {
  if (computed) return context.rewrite(property, context);
  const { name } = property as { name: string };
  if (property.type === "Identifier") return JSON.stringify(name);
  const field = `object.#${name}`;
  const read = context.privateMethods.includes(name) ? hook(context, "transformed", field) : field;
  return hook(context, "hidden", `"#${name}"`, js`(object) => ${read}`, `(object, value) => { ${field} = value; }`);
}

export function argumentList(args: readonly AnyNode[], context: Context): Code {
  return js`[${commaList(args.map((each) => context.rewrite(each, context)))}]`;
}

/** What is done to the last property of a chain. */
type Use = "get" | "method" | "remove";

export function access(root: AnyNode, use: Use, context: Context): Code {
  const { prefix } = context.module;
  const mayWait = suspends(root);

  /** `rest` puts the code for `node` into what follows it in the chain. */
  const link = (node: AnyNode, use: Use, rest: (code: Code) => Code): Code => {
    if (node.type === "ChainExpression") return rest(access(node.expression, use, context));
    if (node.type !== "MemberExpression" && node.type !== "CallExpression") return rest(context.rewrite(node, context));
    const [inner, innerUse] =
      node.type === "CallExpression" ? [node.callee, "method" as const] : [node.object, "get" as const];
    if (inner.type === "Super") {
      const code = copy(node, context);
      return rest(use === "method" && node.type === "MemberExpression" ? hook(context, "bound", "this", code) : code);
    }
    const apply = (value: Code): Code =>
      rest(
        node.type === "CallExpression"
          ? call(node, value, context)
          : hookAt(context, node.property, use, value, keyOf(node, context)),
      );
    return link(inner, innerUse, (value) => {
      if (!node.optional) return apply(value);
      const held = `${prefix}held`;
      if (!mayWait) return hook(context, "optional", value, js`(${held}) => ${apply(held)}`);
      return js`(${hook(context, "optional", js`${held} = ${value}`, "() => true")} && ${apply(held)})`;
    });
  };
  return link(root, use, (code) => code);
}

function call(node: CallExpression, callee: Code, context: Context): Code {
  const { module, name } = context;
  const { start } = node.callee.type === "MemberExpression" ? node.callee.property : node;
  if (node.callee.type === "Identifier" && node.callee.name === "eval") {
    throw new CalotypeError({
      code: "eval-in-transformed-code",
      message: "`eval` cannot see the variables of transformed code.",
      remedy: "Write the code out, or move the `eval` to a file without the directive.",
      site: module.source.siteAt(start),
    });
  }
  const place = { start, end: start };
  return [place, hook(context, "call", module.site(place, name), callee, argumentList(node.arguments, context))];
}
