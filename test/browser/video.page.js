"use calotype";
import { compile, frame, pipeline, toFrame, toImage, toVideoFrame, u8 } from "calotype";

const rgbaOf = (formats) =>
  pipeline({ src: frame(formats) }, ({ src }) =>
    toImage(u8, [src.width, src.height, 4], (x, y, c) => 255 * src.rgba(x, y, c)),
  );
const repack = pipeline(frame(), (src) => toFrame("I420", [src.width, src.height], src));

const videoFrameOf = ({ data, width, height, ...rest }) =>
  new VideoFrame(data, { codedWidth: width, codedHeight: height, timestamp: 40, duration: 20, ...rest });

/** Converts a VideoFrame, and counts how often its bytes come to the host. */
export async function toRgba(source, formats, target) {
  const run = await compile(rgbaOf(formats), { target });
  const src = videoFrameOf(source);
  let readBacks = 0;
  const counted = [
    [VideoFrame.prototype, "copyTo"],
    [OffscreenCanvasRenderingContext2D.prototype, "getImageData"],
  ];
  const originals = counted.map(([holder, key]) => holder[key]);
  for (const [index, [holder, key]] of counted.entries()) {
    holder[key] = function (...args) {
      readBacks++;
      return originals[index].apply(this, args);
    };
  }
  try {
    return { ...(await run({ src })), readBacks };
  } finally {
    for (const [index, [holder, key]] of counted.entries()) holder[key] = originals[index];
    src.close();
  }
}

export async function roundTrip(source, target) {
  const input = videoFrameOf(source);
  const output = toVideoFrame(await (await compile(repack, { target }))(input), input);
  const data = new Uint8Array(output.allocationSize());
  await output.copyTo(data);
  const { format, timestamp, duration, displayWidth, displayHeight } = output;
  const colorSpace = output.colorSpace.toJSON();
  for (const each of [input, output]) each.close();
  return { format, timestamp, duration, displayWidth, displayHeight, colorSpace, data };
}

/** What the browser itself shows for one of our frames. */
export function shown(source) {
  const output = toVideoFrame(source, { timestamp: 0 });
  const context = new OffscreenCanvas(source.width, source.height).getContext("2d");
  context.drawImage(output, 0, 0);
  output.close();
  return context.getImageData(0, 0, source.width, source.height).data;
}

export async function throughCodec(source) {
  const { width, height } = source;
  const input = toVideoFrame(source, { timestamp: 0 });
  const src = await new Promise((output, error) => {
    const decoder = new VideoDecoder({ output, error });
    const decode = (chunk, { decoderConfig }) => {
      decoder.configure(decoderConfig);
      decoder.decode(chunk);
      decoder.flush().catch(error);
    };
    const encoder = new VideoEncoder({ output: decode, error });
    encoder.configure({ codec: "vp8", width, height, bitrate: 1e7 });
    encoder.encode(input);
    encoder.flush().catch(error);
  });
  const result = await (await compile(rgbaOf(["I420", "NV12"])))({ src });
  for (const each of [input, src]) each.close();
  return result;
}

export async function refusals(source) {
  const run = await compile(rgbaOf("I420"));
  const [other, same, closed] = ["NV12", "I420", "I420"].map((format) => videoFrameOf({ ...source, format }));
  closed.close();
  const attempts = [
    () => run({ src: other }),
    () => run({ src: closed }),
    () => run.sync({ src: same }),
    () => toVideoFrame({ ...source, format: "NV21" }, same),
  ];
  const outcomes = await Promise.allSettled(attempts.map(async (attempt) => attempt()));
  for (const each of [other, same]) each.close();
  return outcomes.map(({ reason }) => `${reason?.code}: ${reason?.message}`);
}
