/** The function that users call on a GPU target, where arguments and results may stay on the device. */
import type { Samples } from "../../base/elements.ts";
import type { InputSignature, Signature, Tree } from "../../base/signature.ts";
import { argumentFlattener } from "../arguments.ts";
import { type Canvas, drawnChannelsOf, isCanvas } from "../browser-images.ts";
import { type ReadOptions, readOptions, refuseSync } from "../call-options.ts";
import { checkExtent, isObject } from "../checks.ts";
import type { Call } from "../engine.ts";
import type { FlatArguments } from "../reader.ts";
import { refuse } from "../refusals.ts";
import { destinationMaker } from "../results.ts";
import type { Runner } from "../runner.ts";
import { checkAttached } from "../turns.ts";
import type { GpuEngine } from "./engine.ts";
import type { Delivery } from "./execute.ts";
import { holdingOf, keep, ResidentResult } from "./resident.ts";
import { bytesOf, download } from "./rows.ts";

/** What only some graphics APIs can take in and draw on. */
export interface Surfaces {
  /** The ordinary argument that stands in for `value` if that is a texture or a picture, or else `value` itself. */
  standInFor(value: unknown, input: InputSignature, path: string): unknown;
  drawerFor(canvas: Canvas, width: number, height: number, channels: number): Delivery;
}

export function createGpuRunner(
  signature: Signature,
  engine: GpuEngine,
  surfaces?: Surfaces,
): Runner<unknown, unknown> {
  const { gpu } = engine;
  const flatten = argumentFlattener(signature);
  const makeDestination = destinationMaker(signature.output);

  function standInFor(value: unknown, input: InputSignature, path: string): unknown {
    const given = ResidentResult.standInFor(value, gpu, path || "The argument");
    return surfaces ? surfaces.standInFor(given, input, path || "The argument") : given;
  }

  function deliveryTo(output: Samples, isResident: boolean): Delivery {
    if (isResident) return (rows) => () => keep(gpu, output, rows);
    return (rows) => {
      checkAttached([output]);
      return download(gpu.driver, rows, bytesOf(output));
    };
  }

  async function launch(call: Call, deliveries: readonly Delivery[], { onTimings }: ReadOptions): Promise<void> {
    if (onTimings && !gpu.facts.timestamps)
      refuse("bad-option", "This GPU has no timing queries.", "Leave onTimings out.");
    const timings = await engine.run(call, deliveries, onTimings !== undefined);
    onTimings?.(timings);
  }

  async function deliver(call: FlatArguments, options: ReadOptions): Promise<unknown> {
    const { into, resident } = options;
    const sizes = engine.sizesOf(call);
    if (surfaces && isCanvas(into)) {
      const channels = drawnChannelsOf(signature.output);
      const [width, height] = ["width", "height"].map((name, axis) => checkExtent(sizes[axis], "the result", name));
      await launch(call, [surfaces.drawerFor(into, width, height, channels)], options);
      return into;
    }
    const earlier = mapLeaves(signature.output, into, "into", (leaf, _, path) => {
      if (resident && isObject(leaf) && !(leaf instanceof ResidentResult))
        refuse("wrong-into", `${path} is not resident.`, "Pass an earlier resident result, or leave one option out.");
      return ResidentResult.standInFor(leaf, gpu, path);
    });
    const { result, outputs } = makeDestination(sizes, earlier, call);
    const deliveries = outputs.map((output) => deliveryTo(output, resident || holdingOf(output) !== undefined));
    await launch(call, deliveries, options);
    return into ?? (resident ? mapLeaves(signature.output, result, "", (leaf) => ResidentResult.of(leaf)) : result);
  }

  async function run(args: unknown, given?: unknown): Promise<unknown> {
    const options = readOptions(given);
    const call = flatten(mapLeaves(signature.inputs, args, "", standInFor));
    const [outcome] = await Promise.allSettled([deliver(call, options)]);
    for (const holding of call.inputs.map(holdingOf))
      if (holding && "settle" in holding) await holding.settle(outcome.status === "rejected");
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  }

  return Object.assign(run, { sync: refuseSync }) as Runner<unknown, unknown>;
}

/** Changes the leaves of `value`, in a copy. What does not have the tree's shape is left for the checks to refuse. */
function mapLeaves<Leaf extends { readonly kind: string }>(
  tree: Tree<Leaf>,
  value: unknown,
  path: string,
  change: (value: unknown, leaf: Leaf, path: string) => unknown,
): unknown {
  if (!("items" in tree || "fields" in tree)) return change(value, tree, path);
  if (!isObject(value)) return value;
  const parts =
    "items" in tree
      ? tree.items.map((item, index) => [index, mapLeaves(item, value[index], `${path}[${index}]`, change)] as const)
      : tree.fields.map(
          ([key, field]) => [key, mapLeaves(field, value[key], path ? `${path}.${key}` : key, change)] as const,
        );
  if (parts.every(([key, part]) => Object.is(part, value[key]))) return value;
  const copy = { ...value, ...Object.fromEntries(parts) };
  return Array.isArray(value) ? Object.assign(new Array(value.length), copy) : copy;
}
