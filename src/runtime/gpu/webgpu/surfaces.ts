/** Textures and a browser's pictures as arguments, and canvases as results. None passes through the host's memory. */
import { getOrInsert } from "../../../base/collections.ts";
import { ELEMENTS, type PublicElement } from "../../../base/elements.ts";
import type { InputSignature } from "../../../base/signature.ts";
import { type Canvas, contextOf, isPicture, readPicture, resize } from "../../browser-images.ts";
import { tagOf } from "../../checks.ts";
import { drawnFrame } from "../../frames/drawn.ts";
import { refuse } from "../../refusals.ts";
import type { Delivery } from "../execute.ts";
import type { Gpu } from "../gpu.ts";
import { type HeldTexture, standFor } from "../resident.ts";
import type { Surfaces } from "../runner.ts";
import type { WebGpuDriver } from "./driver.ts";
import { BUFFER, TEXTURE } from "./flags.ts";

const TEXTURE_REMEDY = "Create it on `run.device`, with two dimensions, one sample and the usage COPY_SRC.";
const ELEMENT_LETTERS: Record<string, string> = { unorm: "u", uint: "u", sint: "i", float: "f" };

/** Shows rows of bytes. A copy cannot do this: their strides, channels and straight alpha do not suit a canvas. */
const PRESENTER = `
  override channels: u32;
  @group(0) @binding(0) var<storage> words: array<u32>;
  struct Corner { @builtin(position) at: vec4f, @location(0) @interpolate(flat, either) stride: u32 }

  @vertex fn corner(@builtin(vertex_index) index: u32, @builtin(instance_index) stride: u32) -> Corner {
    return Corner(vec4f(vec2f(vec2u(index & 1, index >> 1)) * 4 - 1, 0, 1), stride);
  }

  fn channel(start: u32, index: u32) -> f32 {
    let byte = start + index % channels;
    return unpack4x8unorm(words[byte / 4])[byte % 4];
  }

  @fragment fn pixel(corner: Corner) -> @location(0) vec4f {
    let start = u32(corner.at.y) * corner.stride + u32(corner.at.x) * channels;
    return vec4f(channel(start, 0), channel(start, 1), channel(start, 2), 1) * select(1, channel(start, 3), channels == 4);
  }`;

export class WebGpuSurfaces implements Surfaces {
  readonly #gpu: Gpu;
  readonly #driver: WebGpuDriver;
  readonly #presenters = new Map<number, GPURenderPipeline>();

  constructor(gpu: Gpu) {
    this.#gpu = gpu;
    this.#driver = gpu.driver as WebGpuDriver;
  }

  standInFor(value: unknown, input: InputSignature, path: string): unknown {
    if (input.kind === "frame" && isPicture(value))
      return drawnFrame(input, value, path, (image) => this.standInFor(value, image, path));
    if (input.kind !== "image") return value;
    if (tagOf(value) === "GPUTexture") {
      const texture = value as GPUTexture;
      return this.#standIn(texture, path, (hasFailed) => (hasFailed ? this.#probe(texture, path) : undefined));
    }
    if (!isPicture(value)) return value;
    return readPicture(value, input, path, (width, height) => {
      // A video or a canvas may show something else by the time that the call has its turn.
      const { gpu: device } = this.#driver;
      const size = this.#gpu.checkTextureSize(width, height);
      const usage = TEXTURE.copyFrom | TEXTURE.copyTo | TEXTURE.attachment;
      const texture = device.createTexture({ format: "rgba8unorm", size, usage });
      device.queue.copyExternalImageToTexture({ source: value }, { texture }, size);
      return this.#standIn(texture, path, () => texture.destroy());
    });
  }

  drawerFor(canvas: Canvas, width: number, height: number, channels: number): Delivery {
    this.#gpu.checkTextureSize(width, height);
    const context = contextOf(canvas, "webgpu");
    return ({ buffer, strideBytes }) => {
      const device = this.#driver.watched();
      const format = navigator.gpu.getPreferredCanvasFormat();
      const pipeline = getOrInsert(this.#presenters, channels, () => {
        const module = device.createShaderModule({ code: PRESENTER });
        const fragment = { module, targets: [{ format }], constants: { channels } };
        return device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment });
      });
      resize(canvas, width, height);
      context.configure({ device, format, alphaMode: "premultiplied" });
      const view = context.getCurrentTexture().createView();
      const entries = [{ binding: 0, resource: { buffer: buffer as GPUBuffer, size: height * strideBytes } }];
      const pass = this.#driver
        .commands()
        .beginRenderPass({ colorAttachments: [{ view, loadOp: "clear", storeOp: "store" }] });
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
      pass.draw(3, 1, 0, strideBytes);
      pass.end();
      return () => undefined;
    };
  }

  /** Only a command can tell that a texture is destroyed, or is another device's. */
  async #probe(texture: GPUTexture, path: string): Promise<void> {
    const { gpu: device } = this.#driver;
    device.pushErrorScope("validation");
    const commands = device.createCommandEncoder();
    const buffer = device.createBuffer({ size: 16, usage: BUFFER.copyTo });
    commands.copyTextureToBuffer({ texture }, { buffer }, [1, 1]);
    device.queue.submit([commands.finish()]);
    buffer.destroy();
    const error = await device.popErrorScope();
    if (error) refuse("wrong-argument", `${path} is a texture that cannot be copied: ${error.message}`, TEXTURE_REMEDY);
  }

  #standIn(texture: GPUTexture, path: string, settle: HeldTexture["settle"]): object {
    const { format, width, height, usage, dimension, sampleCount } = texture;
    const [, letters, bits, kind] = /^(r|rg|rgba)(8|16|32)(unorm|uint|sint|float)(?:-srgb)?$/.exec(format) ?? [];
    const element = `${ELEMENT_LETTERS[kind]}${bits}` as PublicElement;
    if (!(element in ELEMENTS)) {
      const remedy = "Use 1, 2 or 4 channels in RGBA order, of unorm, uint, sint or 32-bit float.";
      refuse("wrong-format", `${path} is a texture of the format ${format}.`, remedy);
    }
    if (!(usage & TEXTURE.copyFrom) || dimension !== "2d" || sampleCount !== 1)
      refuse("wrong-argument", `${path} is a texture that cannot be copied.`, TEXTURE_REMEDY);
    const data = new ELEMENTS[element].Storage(width * height * letters.length);
    standFor(data, { gpu: this.#gpu, texture, settle });
    return { data, width, height, channels: letters.length };
  }
}
