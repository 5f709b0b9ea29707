import { getOrInsert, times } from "../../base/collections.ts";
import { isRealElement } from "../../base/elements.ts";
import { bug, CalotypeError } from "../../base/errors.ts";
import type { TextureFormat } from "../../base/gpu-signature.ts";
import { add, constant, divide, load, mul, read, toReal } from "../../ir/build.ts";
import { applyEdgeRule } from "../../ir/edges.ts";
import type { Expr, Read } from "../../ir/expr.ts";
import type { Buffer, Graph, Stage } from "../../ir/graph.ts";
import { magnitude } from "../../ir/range.ts";
import { mapStages, rewriteGraph } from "../../ir/stages.ts";
import { type Effect, rewriteStatement, type Statement, type Store } from "../../ir/statement.ts";
import { TEXEL_STRIDES, texelCoordinate } from "../../ir/texels.ts";
import { holding, rewriter } from "../../ir/traverse.ts";
import { MOST_CHANNELS } from "../../schedule/axes.ts";
import { isPlane } from "../../schedule/gpu/outputs.ts";
import { simplify } from "../../simplify/simplify.ts";
import { mapStoreRuns } from "./words.ts";

// Images in textures, for any target that has them.

/** Out to here, a normalized f32 coordinate is sure to fall in the right texel. */
const FARTHEST_SAMPLED = 2 ** 16;

function mapBuffers(graph: Graph, replace: (buffer: Buffer) => Buffer): Graph {
  const buffers = new Map<Buffer, Buffer>();
  const replaced = (buffer: Buffer): Buffer => getOrInsert(buffers, buffer, () => replace(buffer));
  const { outputs } = rewriteGraph(graph, (node) =>
    node.op === "read" ? read(replaced(node.buffer), node.args) : node,
  );
  return { ...graph, outputs: outputs.map((output) => ({ ...output, buffer: replaced(output.buffer) })) };
}

/** Puts the buffers of these numbers in textures. A stage that only applies an edge rule leaves that to a sampler. */
export function holdInTextures(graph: Graph, textures: ReadonlyMap<number, TextureFormat>): Graph {
  if (textures.size === 0) return graph;
  const marked = mapBuffers(graph, (buffer) => {
    const texture = typeof buffer.source === "number" ? textures.get(buffer.source) : undefined;
    return texture ? { ...checked(buffer, texture), texture } : buffer;
  });
  return mapStages(marked, (stage) => {
    const sampled =
      stage.kind === "func" &&
      stage.values.length === 1 &&
      stage.values[0].op === "read" &&
      throughSampler(stage.values[0], stage);
    return sampled ? { ...stage, values: [sampled] } : stage;
  });
}

function checked(buffer: Buffer, { format, texel }: TextureFormat): Buffer {
  const { name, element, extents } = buffer;
  const channels = extents[2];
  if (
    !isPlane(buffer) ||
    extents.length > 3 ||
    (channels && !(channels.op === "const" && channels.value <= MOST_CHANNELS))
  ) {
    throw new CalotypeError({
      code: "texture-channels",
      message: `\`${name}\` cannot lie in a texture: it must be an image with a constant number of channels, from 1 to 4.`,
      remedy:
        "Declare it as image(type, channels), give an output's size as [width, height, channels], or use plain data.",
    });
  }
  const fits = texel === "unorm8" ? element === "u8" : texel === "float" ? element === "f32" : !isRealElement(element);
  if (fits) return buffer;
  throw new CalotypeError({
    code: "texture-format",
    message: `\`${name}\` holds ${element} values, which a texture of the format ${format} does not.`,
    remedy: "Declare it with the texture's own element type.",
  });
}

function throughSampler({ buffer, args }: Read, { variables }: Stage): Expr | undefined {
  const { texture, extents } = buffer;
  const point = variables.slice(0, 2);
  const isSampled = texture?.texel === "unorm8" || texture?.texel === "float";
  if (!isSampled || point.length < 2 || point.some(({ range }) => magnitude(range) > FARTHEST_SAMPLED))
    return undefined;
  const edge = (["clamp", "repeat", "symmetric"] as const).find((rule) =>
    point.every((at, axis) => simplify(applyEdgeRule(rule, at, extents[axis])) === args[axis]),
  );
  return edge && read({ ...buffer, texture: { ...texture, edge } }, [...point, ...args.slice(2)]);
}

/** Comes after scheduling, which orders axes by their real strides. */
export function withTexelStrides(graph: Graph): Graph {
  return mapBuffers(graph, (buffer) =>
    buffer.texture ? { ...buffer, strides: TEXEL_STRIDES.slice(0, buffer.strides.length) } : buffer,
  );
}

/** What a kernel needs to know of a texture. Only one with `sampledExtents` is read through a sampler. */
export interface TextureUse {
  readonly sampledExtents?: readonly Expr[];
}

/**
 * A load becomes a fetch at `(x - min, y - min)`, or a sample at `(x - min + 0.5) / extent`, from whose texel the
 * channel is picked. The stores of a pixel's channels become one write of a texel.
 */
export function lowerTextures(body: Statement, textureAt: (address: Expr) => TextureUse | undefined): Statement {
  const extractors = times(3, texelCoordinate);
  const coordinatesOf = (index: Expr): Expr[] => extractors.map((extract) => simplify(extract(index)));

  const written = mapStoreRuns(body, (stores) => {
    const texels = new Map<string, { args: Expr[] }>();
    for (const { address, index, value } of stores.filter((store) => textureAt(store.address))) {
      const [x, y, channel] = coordinatesOf(index);
      const blank = (): { args: Expr[] } => ({
        args: [address, x, y, ...times(MOST_CHANNELS, () => constant(value.type, 0))],
      });
      getOrInsert(texels, [address.id, x.id, y.id].join(), blank).args[
        3 + (channel.op === "const" ? channel.value : bug("a texel's channel varies"))
      ] = value;
    }
    const effects = [...texels.values()].map(({ args }): Effect => ({ kind: "effect", name: "texel", args }));
    return [...stores.filter((store: Store) => !textureAt(store.address)), ...effects];
  });
  const fetch = rewriter((node) => {
    const texture = node.op === "load" && textureAt(node.args[0]);
    if (!texture) return node;
    const [x, y, channel] = coordinatesOf(node.args[1]);
    const normalized = texture.sampledExtents?.map((extent, axis) =>
      mul(add(toReal("f32", [x, y][axis]), 0.5), divide(1, toReal("f32", extent))),
    );
    return load([node.args[0], ...(normalized ?? [x, y]), channel], node.element, node.type);
  }, holding("load"));
  return rewriteStatement(written, fetch);
}
