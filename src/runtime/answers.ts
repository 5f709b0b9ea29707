import { ELEMENTS, type PublicElement } from "../base/elements.ts";
import { jsonOf } from "../base/json.ts";
import type { Answer, Assumption, Question } from "../base/signature.ts";
import type { ColorField } from "../formats/color.ts";
import type { FrameFormatName } from "../formats/frames.ts";
import { isPicture } from "./browser-images.ts";
import { type Fields, isObject, tagOf } from "./checks.ts";
import { checkColorSpace, checkFormat } from "./frames/checked-frame.ts";
import { DRAWN_COLORS, drawnFormatOf } from "./frames/drawn.ts";
import { ResidentResult } from "./gpu/resident.ts";
import { SHARP_DEPTHS } from "./image-argument.ts";
import { describe, refuse } from "./refusals.ts";

type Path = Question["path"];

export function valueAt(args: unknown, path: Path): unknown {
  return path.reduce((part, key) => {
    const value = isObject(part) ? part[key] : undefined;
    return value === (Object.prototype as Fields)[key] ? undefined : value;
  }, args);
}

export function nameOf(path: Path): string {
  const text = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
  return text.replace(/^\./, "") || "The argument";
}

/** What a call's arguments say. Where one is missing or malformed, any answer does: its own checks refuse it. */
export function answerTo(question: Question, args: unknown): Answer {
  const value = ResidentResult.described(valueAt(args, question.path));
  if (question.topic === "value") {
    if (value === undefined) return question.fallback;
    const remedy = "Pass a JSON value: a finite number, a string, a boolean, null, or an array or object of them.";
    return jsonOf(value) ?? refuse("wrong-argument", `${nameOf(question.path)} is ${describe(value)}.`, remedy);
  }
  if (question.topic === "color") {
    const given = isPicture(value) ? DRAWN_COLORS : isObject(value) ? value.colorSpace : undefined;
    const colorSpace = checkColorSpace(given, question.format as FrameFormatName, () => nameOf(question.path));
    return colorSpace[question.field as ColorField];
  }
  const { topic, choices, path } = question;
  if (topic === "format" && isPicture(value)) return drawnFormatOf(value, choices, nameOf(path));
  if (!isObject(value)) return choices[0];
  const evident = topic === "format" ? value.format : topic === "element" ? elementOf(value) : channelsOf(value);
  if (choices.includes(evident as string)) return evident as Answer;
  if (topic === "format") return checkFormat(evident, `${nameOf(path)}.format`, choices);
  if (evident === undefined) return choices[0];
  const declared = `but the pipeline declares ${choices.join(", ")}.`;
  const remedy = "Convert the image, or add to the list in image().";
  return topic === "element"
    ? refuse("wrong-element-type", `${nameOf(path)} holds ${evident}, ${declared}`, remedy)
    : refuse("wrong-channels", `${nameOf(path)} has ${describe(evident)} channels, ${declared}`, remedy);
}

export const holdFor = (assumptions: readonly Assumption[], args: unknown): boolean =>
  assumptions.every(({ question, answer }) => answerTo(question, args) === answer);

const fieldsOf = (image: Fields): Fields => (isObject(image.info) && image.width === undefined ? image.info : image);

function elementOf(image: Fields): PublicElement | undefined {
  if (isPicture(image)) return "u8";
  const [{ depth }, tag] = [fieldsOf(image), tagOf(image.data)?.replace("Clamped", "")];
  const isIt = (element: PublicElement): boolean =>
    typeof depth === "string" ? SHARP_DEPTHS[element] === depth : ELEMENTS[element].Storage.name === tag;
  return (Object.keys(SHARP_DEPTHS) as PublicElement[]).find(isIt);
}

function channelsOf(image: Fields): unknown {
  const { channels, stride, width, height } = fieldsOf(image);
  if (channels !== undefined) return channels;
  if (stride !== undefined) {
    const message = "An image has a stride but no channel count, and the pipeline declares several.";
    refuse("wrong-channels", message, "Give its `channels`.");
  }
  // The browser's own images have no data, and are RGBA.
  if (image.data === undefined) return 4;
  const count = Number((image.data as ArrayLike<number> | null)?.length) / Number(width) / Number(height);
  return Number.isInteger(count) ? count : undefined;
}
