import { expect, test } from "vitest";
import { apply, constant, eq, load, variable } from "../../src/ir/build.ts";
import { printExpr, printRange } from "../../src/ir/print.ts";
import { rewriter } from "../../src/ir/traverse.ts";
import { instantiate, match, parsePattern } from "../../src/simplify/pattern.ts";
import { RULES } from "../../src/simplify/rules.ts";
import { ruleFor, simplify } from "../../src/simplify/simplify.ts";
import { Random } from "../support/random.ts";
import { edgeValue, evaluator, randomValues, randomVariable } from "../support/ranged-values.ts";

const [ATTEMPTS, ENOUGH_INSTANCES, VALUES_PER_INSTANCE] = [3000, 60, 12];

const namesIn = (pattern) => (typeof pattern === "string" ? [pattern] : (pattern.args ?? []).flatMap(namesIn));

/** Guards look at an operand's range and, for a real, at how it was made. */
function randomOperand(random, name, type) {
  const own = name === "p" || name === "q" ? "bool" : name === "n" ? "int" : type;
  if (name[0] === "c") return constant(own, edgeValue(random, own));
  const leaf = randomVariable(random, name, own);
  if (own === "int" || own === "bool" || random.chance(0.5)) return leaf;
  const converted = apply(own === "f32" ? "toF32" : "toF64", [
    randomVariable(random, name, random.oneOf(["int", "int", own === "f32" ? "f64" : "f32"])),
  ]);
  const inner = random.oneOf([converted, converted, apply("abs", [leaf]), apply("neg", [converted])]);
  return random.chance(0.5) ? inner : apply("mul", [inner, constant(own, edgeValue(random, own))]);
}

/** Loads each variable from memory instead. */
const pixelLike = rewriter((node) => {
  if (node.op !== "var") return node;
  const type = node.type === "bool" ? "int" : node.type;
  const pixel = load(
    [variable(node.name, "address", node.range), constant("int", 0)],
    type === "int" ? "i64" : type,
    type,
  );
  return node.type === "bool" ? eq(pixel, 1) : pixel;
});

/** Random operands for which the left side can be built, and the guard holds. */
function* instancesOf(rule, type, operandFor) {
  const from = parsePattern(rule.from);
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const bound = Object.fromEntries(namesIn(from).map((name) => [name, operandFor(name)]));
    if (rule.when && !rule.when(bound)) continue;
    const before = instantiate(from, bound, type);
    if (match(from, before)) yield { before, after: instantiate(parsePattern(rule.to), bound, before.type) };
  }
}

const cases = RULES.flatMap((rule, seed) => rule.types.map((type) => [type, rule.from, rule.to, rule, seed]));

test.each(cases)("%s: %s means %s", (type, _from, _to, rule, seed) => {
  const random = new Random(seed);
  let count = 0;
  for (const { before, after } of instancesOf(rule, type, (name) => randomOperand(random, name, type))) {
    expect(after.type).toBe(before.type);
    for (let draw = 0; draw < VALUES_PER_INSTANCE; draw++) {
      const values = randomValues(random, before.free);
      const [expected, actual] = [before, after].map(evaluator(values));
      if (Object.is(expected, actual)) continue;
      const given = [...values].map(([{ name, range }, value]) => `${name} = ${value} in ${printRange(range)}`);
      expect(actual, `${printExpr(before)} with ${given}`).toBe(expected);
    }
    if (++count === ENOUGH_INSTANCES) break;
  }
  expect(count).toBeGreaterThan(10);
});

test.each(cases)("%s: %s can become %s", (type, _from, _to, rule, seed) => {
  const random = new Random(seed);
  // Index arithmetic has canonical forms of its own, so the operands are pixels.
  const operandFor = (name) => pixelLike(randomOperand(random, name, type));
  for (const { before, after } of instancesOf(rule, type, operandFor)) {
    const isReached = before.args.every((arg) => simplify(arg) === arg);
    if (isReached && ruleFor(before)?.rule === rule && simplify(before) === simplify(after)) return;
  }
  expect.fail("ranges, canonical forms or earlier rules always come first");
});
