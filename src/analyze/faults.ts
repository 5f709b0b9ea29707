import { unique } from "../base/collections.ts";
import type { Refusal } from "../base/errors.ts";
import { and, call, eq, int, le, loop, lt, max, partsOfLoop, reduce, select, variable, withArgs } from "../ir/build.ts";
import type { Call, Expr, Loop, Variable } from "../ir/expr.ts";
import type { Func, Graph, Output, Scan, Span, Stage } from "../ir/graph.ts";
import { between, type Range } from "../ir/range.ts";
import { mapRoots, rootsOf, stagesOf } from "../ir/stages.ts";
import { folder, mayFail, nodesOf, substitute, uses } from "../ir/traverse.ts";
import { clampedCheck } from "./discharge-checks.ts";
import { conditionOf, isBranch } from "./laziness.ts";

/** A value that is safe to compute anywhere, and the number of a check that fails in computing it, or 0. */
interface Checked {
  readonly value: Expr;
  readonly fault: Expr;
}

interface CheckedStage {
  readonly stage: Stage;
  readonly faultAt: (component: number, at: readonly Expr[]) => Expr;
}

const NONE: Expr = int(0);

/**
 * Turns each check into a clamp, and its failure into data that flows only along the operands that are needed. One
 * more output gathers it, so no schedule can change which calls are rejected. A status of `n` means `faults[n - 1]`.
 */
export function lowerChecks(graph: Graph): { graph: Graph; faults: Refusal[] } {
  const stages = stagesOf(graph);
  const checks = nodesOf(stages.flatMap(rootsOf), mayFail).filter((node) => node.op === "within");
  const faults = unique(checks.map(({ fault }) => fault));
  if (faults.length === 0) return { graph, faults };

  const tracker = new FaultTracker(faults);
  for (const stage of stages) tracker.addStage(stage);
  const outputs = graph.outputs.map((output) => ({ ...output, stage: tracker.stageFor(output.stage) }));
  const status = worst(graph.outputs.map((output) => faultOfOutput(output, tracker.faultOf(output.stage.values[0]))));
  if (status === NONE) return { graph: { ...graph, outputs }, faults: [] };
  return { graph: { ...graph, outputs: [...outputs, statusOutput(status, tracker.range)] }, faults };
}

function statusOutput(status: Expr, range: Range): Output {
  return {
    stage: { kind: "func", name: "(status)", variables: [], values: [status] },
    buffer: { name: "status", element: "i32", range, extents: [], strides: [], source: "status" },
    extents: [],
  };
}

function faultOfOutput({ stage, buffer, extents }: Output, fault: Expr): Expr {
  const inMemoryOrder = [...extents.keys()].sort((a, b) => buffer.strides[a].range.max - buffer.strides[b].range.max);
  const spans = inMemoryOrder.map((axis) => ({ variable: stage.variables[axis], from: int(0), to: extents[axis] }));
  return spans.reduce(worstOver, fault);
}

function worst(faults: readonly Expr[]): Expr {
  const possible = unique(faults).filter((fault) => fault !== NONE);
  return possible.length === 0 ? NONE : possible.reduce((a, b) => max(a, b));
}

function only(condition: Expr, fault: Expr): Expr {
  return fault === NONE ? NONE : select(condition, fault, NONE);
}

function worstOver(fault: Expr, { variable: old, from, to }: Span): Expr {
  if (!uses(fault, old)) return only(lt(from, to), fault);
  const [position] = copies([old]);
  return only(lt(from, to), reduce("max", position, from, to, [substitute(fault, [old], [position])])[0]);
}

function copies(variables: readonly Variable[]): Variable[] {
  return variables.map(({ name, type, range }) => variable(name, type, range));
}

/** A stage that gives another's faults, so that those who want only values do not pay for them. */
function companion({ name, site }: Stage, over: readonly Variable[], faults: readonly Expr[]): Func {
  const variables = copies(over);
  const values = faults.map((fault) => substitute(fault, over, variables));
  return { kind: "func", name: `${name} (fault)`, site, variables, values };
}

class FaultTracker {
  readonly range: Range;
  readonly #faults: readonly Refusal[];
  readonly #stages = new Map<Stage, CheckedStage>();
  /** State is spoilt once its recurrence has failed, and an inner loop must not run on it. */
  readonly #stateFaults = new Map<Expr, Variable>();
  readonly #check = folder<Checked>(
    (node, operands) => this.#combine(node, operands),
    (node) => {
      if (node.op === "var") return { value: node, fault: this.#stateFaults.get(node) ?? NONE };
      if (node.op === "loop" && (mayFail(node) || node.free.some((each) => this.#stateFaults.has(each)))) {
        return this.#checkLoop(node);
      }
      return undefined;
    },
  );

  constructor(faults: readonly Refusal[]) {
    this.#faults = faults;
    this.range = between(0, faults.length);
  }

  faultOf(node: Expr): Expr {
    return this.#check(node).fault;
  }

  stageFor(original: Stage): Stage {
    return (this.#stages.get(original) as CheckedStage).stage;
  }

  /** Producers come first. */
  addStage(stage: Stage): void {
    this.#stages.set(stage, rootsOf(stage).some(mayFail) ? this.#checkStage(stage) : { stage, faultAt: () => NONE });
  }

  #checkStage(original: Stage): CheckedStage {
    if (original.kind === "scan") return this.#checkScan(original);
    const stage = this.#withSafeValues(original);
    if (original.kind === "func") {
      const faults = original.values.map((value) => this.faultOf(value));
      const possible = unique(faults).filter((fault) => fault !== NONE);
      const source = companion(stage, stage.variables, possible);
      return {
        stage,
        faultAt: (component, at) =>
          faults[component] === NONE ? NONE : call(source, possible.indexOf(faults[component]), at),
      };
    }
    const fault = original.domain.reduce(
      (inner, span) => this.#faultOverSpan(inner, span),
      this.#worstOf([...original.at, ...original.values]),
    );
    const outerRank = stage.variables.length - original.at.length;
    const source = companion(stage, stage.variables.slice(0, outerRank), [fault]);
    return { stage, faultAt: (_, at) => call(source, 0, at.slice(0, outerRank)) };
  }

  #checkScan(original: Scan): CheckedStage {
    const earlier = this.#faultOfState(original.previous);
    const safe = this.#withSafeValues(original) as Scan;
    const stage: Scan = {
      ...safe,
      previous: [...safe.previous, earlier],
      first: [...safe.first, this.#worstOf([original.from, original.to, ...original.first])],
      values: [...safe.values, worst([earlier, this.#worstOf(original.values)])],
    };
    return { stage, faultAt: (_, at) => call(stage, safe.values.length, at) };
  }

  /** A fault ends the loop, since what follows it may never end. */
  #checkLoop(node: Loop): Checked {
    const earlier = this.#faultOfState(node.state);
    const { test, initial, next } = partsOfLoop(node);
    const values = (parts: readonly Expr[]): Expr[] => [
      ...parts.map((part) => this.#check(part).value),
      this.#worstOf(parts),
    ];
    const state = [...node.state, earlier];
    const latest = worst([earlier, this.faultOf(test)]);
    const results = loop(state, values(initial), and(eq(latest, 0), this.#check(test).value), values(next));
    return { value: results[0].args[0], fault: substitute(latest, state, results) };
  }

  #faultOfState(state: readonly Variable[]): Variable {
    const fault = variable("fault", "int", this.range);
    for (const each of state) this.#stateFaults.set(each, fault);
    return fault;
  }

  #withSafeValues(stage: Stage): Stage {
    return mapRoots(stage, (root) => this.#check(root).value);
  }

  #worstOf(nodes: readonly Expr[]): Expr {
    return worst(nodes.map((node) => this.faultOf(node)));
  }

  #faultOverSpan(inner: Expr, { variable, from, to }: Span): Expr {
    const safe = { variable, from: this.#check(from).value, to: this.#check(to).value };
    return worst([this.#worstOf([from, to]), worstOver(inner, safe)]);
  }

  #combine(node: Expr, operands: readonly Checked[]): Checked {
    const args = operands.map(({ value }) => value);
    const faults = operands.map(({ fault }) => fault);
    if (node.op === "call") return this.#checkCall(node, args, faults);
    if (node.op === "within") {
      const [value, low, high] = args;
      const own = select(and(le(low, value), le(value, high)), NONE, this.#faults.indexOf(node.fault) + 1);
      return { value: clampedCheck({ ...node, args }), fault: worst([...faults, own]) };
    }
    const value = withArgs(node, args);
    if (node.op === "reduce") {
      const [from, to] = node.args;
      return { value, fault: this.#faultOverSpan(worst(faults.slice(2)), { variable: node.variable, from, to }) };
    }
    if (!isBranch(node)) return { value, fault: worst(faults) };
    const [first, ...cases] = faults;
    const isCommon = cases.length > 1 && cases.every((fault) => fault === cases[0]);
    const taken = isCommon ? cases : cases.map((fault, index) => only(conditionOf(node, index + 1, args), fault));
    return { value, fault: worst([first, ...taken]) };
  }

  #checkCall(node: Call, at: readonly Expr[], faults: readonly Expr[]): Checked {
    const { stage, faultAt } = this.#stages.get(node.stage) as CheckedStage;
    return { value: call(stage, node.component, at), fault: worst([...faults, faultAt(node.component, at)]) };
  }
}
