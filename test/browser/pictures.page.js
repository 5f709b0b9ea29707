"use calotype";
import { compile, image, pipeline, toImage, u8 } from "calotype";
import gaussian from "../../examples/gaussian.ts";

export async function runExample(name, target, args) {
  return (await compile((await import(`../../examples/${name}.ts`)).default, { target }))(args);
}

const mirrorTo = (channels) =>
  pipeline(image(u8, 4), (src) =>
    toImage(u8, [src.width, src.height, channels], (x, y, c) => src(src.width - 1 - x, y, c)),
  );

function canvasOf({ data, width, height }) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").putImageData(new ImageData(data, width, height), 0, 0);
  return canvas;
}

function pixelsOf(canvas) {
  const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  context.drawImage(canvas, 0, 0);
  return context.getImageData(0, 0, canvas.width, canvas.height).data;
}

const SOURCES = {
  canvas: (canvas) => canvas,
  bitmap: (canvas) => createImageBitmap(canvas),
  frame: (canvas) => new VideoFrame(canvas, { timestamp: 0 }),
  async element(canvas) {
    const element = Object.assign(new Image(1, 1), { src: canvas.toDataURL() });
    await element.decode();
    return element;
  },
  async video(canvas) {
    const video = Object.assign(document.createElement("video"), { muted: true, srcObject: canvas.captureStream() });
    const shown = new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    await Promise.all([video.play(), shown]);
    return video;
  },
};

/** The source's canvas is cleared before the call settles. */
export async function mirror(target, kind, picture) {
  const run = await compile(mirrorTo(4), { target });
  const canvas = canvasOf(picture);
  const pending = run(await SOURCES[kind](canvas));
  canvas.width = 1;
  return (await pending).data;
}

export async function drawMirror(target, channels, picture) {
  const into = document.createElement("canvas");
  const given = await (await compile(mirrorTo(channels), { target }))(picture, { into });
  return { isReturned: given === into, width: into.width, height: into.height, data: pixelsOf(into) };
}

/** Counts the transfers between the page and the GPU's buffers, other than of kernels' arguments. */
export async function chain(picture) {
  const [flip, blur] = await Promise.all([mirrorTo(4), gaussian].map((each) => compile(each, { target: "webgpu" })));
  const [bitmap, into] = [await createImageBitmap(canvasOf(picture)), new OffscreenCanvas(1, 1)];
  const draw = async () => blur({ src: await flip(bitmap, { resident: true }) }, { into });
  await draw();
  let transfers = 0;
  for (const [holder, method, isData] of [
    [GPUQueue.prototype, "writeBuffer", (buffer) => buffer.usage & GPUBufferUsage.STORAGE],
    [GPUBuffer.prototype, "mapAsync", () => true],
  ]) {
    holder[method] = new Proxy(holder[method], {
      apply(original, self, args) {
        if (isData(args[0])) transfers++;
        return Reflect.apply(original, self, args);
      },
    });
  }
  await draw();
  return { transfers, data: pixelsOf(into) };
}

export async function refusals(target, picture) {
  const [run, pairs] = await Promise.all([4, 2].map((channels) => compile(mirrorTo(channels), { target })));
  const grey = await compile(
    pipeline(image(u8), (src) => toImage(u8, [1, 1], src)),
    { target },
  );
  const closed = await createImageBitmap(canvasOf(picture));
  closed.close();
  const taken = new OffscreenCanvas(1, 1);
  taken.getContext("bitmaprenderer");
  const calls = [
    run(closed),
    grey(canvasOf(picture)),
    run(picture, { into: taken }),
    pairs(picture, { into: new OffscreenCanvas(1, 1) }),
  ];
  return (await Promise.allSettled(calls)).map(({ reason }) => reason?.code);
}
