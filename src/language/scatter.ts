import { call } from "../ir/build.ts";
import type { Scatter } from "../ir/graph.ts";
import { rootsOf } from "../ir/stages.ts";
import { invoke } from "../trace/calls.ts";
import { coordinateOf } from "../trace/coordinates.ts";
import { intrinsic } from "../trace/functions.ts";
import { isPlainObject } from "../trace/objects.ts";
import { badArgument, requireCallback, requireCoordinateCount } from "./checks.ts";
import { type Ranges, spansOf } from "./ranges.ts";
import { totalOf } from "./reductions.ts";
import {
  coordinateValues,
  definitionHere,
  gridVariables,
  requireOwnVariables,
  termsOf,
  tracedOnce,
  uniqueName,
} from "./stages.ts";
import type { Func } from "./types.ts";

export interface Contribution<Value> {
  readonly at: readonly number[];
  readonly add: Value;
}

interface DefineScatter {
  (over: Ranges, contribute: Func<Contribution<number | boolean>>): Func;
  <Value extends readonly unknown[]>(over: Ranges, contribute: Func<Contribution<Value>>): Func<Value>;
}

/**
 * For each outer point, walks the ranges and adds into bins. `contribute` takes the outer point and then one
 * coordinate for each range, and the result is read as `f(...outer, ...at)`.
 */
export const scatter = intrinsic((over: Ranges, contribute: Func<unknown>) => {
  requireCallback(contribute, "The function given to scatter");
  const definition = definitionHere("scatter");
  const instance = tracedOnce(definition, () => {
    const domain = spansOf(over);
    const outer = gridVariables(Math.max(contribute.length - domain.length, 0));
    const own = [...outer, ...domain.map(({ variable }) => variable)];
    const given = invoke(contribute, undefined, coordinateValues(own));
    if (!isPlainObject(given) || !Array.isArray(given.at) || !("add" in given)) {
      return badArgument("What a scatter's function gives", given, "`{ at: [...bin], add: value }` on every path");
    }
    const at = given.at.map((each) => coordinateOf(each, "A scatter's bin"));
    const [terms, assemble] = termsOf(given.add);
    const variables = [...outer, ...gridVariables(outer.length + at.length).slice(outer.length)];
    const { label, site } = definition;
    const values = terms.map(({ expr }) => expr);
    const stage: Scatter = { kind: "scatter", name: uniqueName(label), site, variables, values, domain, at };
    requireOwnVariables("scatter", rootsOf(stage), own);
    return { stage, terms, assemble };
  });
  return intrinsic((...at: unknown[]) => {
    const { stage, terms, assemble } = instance(0);
    requireCoordinateCount(`The scatter \`${definition.label}\``, at.length, stage.variables.length);
    const point = at.map((each) => coordinateOf(each, "A coordinate"));
    return assemble(terms.map((term, component) => totalOf(call(stage, component, point), term, false)));
  });
}) as DefineScatter;
