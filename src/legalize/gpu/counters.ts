import { add, clamp, int, rangeOfSpan, sub, variable } from "../../ir/build.ts";
import { between } from "../../ir/range.ts";
import { mapChildren, type Statement, serialLoop } from "../../ir/statement.ts";
import { simplify } from "../../simplify/simplify.ts";
import { fitsSigned } from "../machine.ts";
import { hullOf } from "../plan.ts";

/** Has every loop count in one word. One whose ends are wider counts from 0, as no memory has more elements. */
export function narrowCounters(original: Statement): Statement {
  const statement = mapChildren(original, narrowCounters);
  if (statement.kind !== "for") return statement;
  const { from, to, step, body } = statement;
  const { min, max } = hullOf([from, to, statement.variable]);
  if (fitsSigned(between(min, max + step), 32)) return statement;
  const count = simplify(clamp(sub(to, from), 0, 2 ** 31 - 1 - step));
  const counter = variable(statement.variable.name, "int", rangeOfSpan(int(0), count));
  return serialLoop(
    counter,
    int(0),
    count,
    { kind: "let", variable: statement.variable, value: simplify(add(from, counter)), body },
    step,
  );
}
