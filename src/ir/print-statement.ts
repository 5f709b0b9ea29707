import type { Expr } from "./expr.ts";
import { Printer } from "./print.ts";
import { expressionsOf, NOTHING, type Statement } from "./statement.ts";

export function printStatement(root: Statement): string {
  const printer = new Printer();
  const lines: string[] = [];
  const write = (statement: Statement, indent: string): void => {
    const { bindings, texts } = printer.print(expressionsOf(statement) as Expr[]);
    lines.push(...bindings.map((line) => indent + line));
    const nested = (head: string, ...body: readonly Statement[]): void => {
      lines.push(`${indent}${head}:`);
      printer.block(() => body.forEach((each) => void write(each, `${indent}  `)));
    };
    switch (statement.kind) {
      case "block":
        if (statement.label !== undefined) nested(`compute ${statement.label}`, ...statement.statements);
        else for (const each of statement.statements) write(each, indent);
        break;
      case "let":
        lines.push(`${indent}let ${printer.nameOf(statement.variable)} = ${texts[0]}`);
        write(statement.body, indent);
        break;
      case "allocate":
        lines.push(`${indent}allocate ${printer.nameOf(statement.address)}: ${statement.element}[${texts[0]}]`);
        write(statement.body, indent);
        break;
      case "if":
        nested(`if ${texts[0]}`, statement.body);
        if (statement.otherwise !== NOTHING) nested("else", statement.otherwise);
        break;
      case "for": {
        const { mode, variable, step, body } = statement;
        nested(
          `${mode === "serial" ? "for" : statement.jammed ? "jammed" : mode} ${printer.nameOf(variable)} in ${texts[0]}..${texts[1]}${step > 1 ? ` by ${step}` : ""}`,
          body,
        );
        break;
      }
      case "store":
        lines.push(
          `${indent}${texts[0]}[${texts[1]}] ${statement.atomic ? `atomic ${statement.atomic}` : "="} ${texts[2]}`,
        );
        break;
      case "effect":
        lines.push(`${indent}${statement.name}(${texts.join(", ")})`);
    }
  };
  write(root, "");
  return lines.join("\n");
}
