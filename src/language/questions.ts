import { getOrInsert } from "../base/collections.ts";
import type { Answer, Assumption, Question } from "../base/signature.ts";
import { COLOR_FIELDS, completeColorSpace, type FullColorSpace } from "../formats/color.ts";
import { FRAME_FORMATS, type FrameFormatName } from "../formats/frames.ts";

/** Answers for one call's arguments. */
export type Oracle = (question: Question) => Answer;

type Path = Question["path"];

/** Asks what tracing needs to know of the arguments, and notes it. With no oracle, every answer is the default. */
export class Questioner {
  readonly assumptions: Assumption[] = [];
  readonly #oracle: Oracle | undefined;

  constructor(oracle?: Oracle) {
    this.#oracle = oracle;
  }

  #ask<Value extends Answer>(question: Question, fallback: Value): Value {
    const answer = this.#oracle ? this.#oracle(question) : fallback;
    this.assumptions.push({ question, answer });
    return answer as Value;
  }

  choose<Choice extends string | number>(
    path: Path,
    topic: "format" | "element" | "channels",
    choices: readonly Choice[],
  ): Choice {
    return this.#ask({ path, topic, choices }, choices[0]);
  }

  value(path: Path, fallback: string): unknown {
    return JSON.parse(this.#ask({ path, topic: "value", fallback }, fallback));
  }

  /** A colour space whose fields are asked about when they are first read. */
  colorSpace(path: Path, format: FrameFormatName): FullColorSpace {
    const defaults = completeColorSpace(FRAME_FORMATS[format], {});
    const known = new Map<string, { answer: Answer }>();
    const fields = COLOR_FIELDS.map((field) => {
      const ask = (): { answer: Answer } => ({
        answer: this.#ask({ path, topic: "color", format, field }, defaults[field]),
      });
      return [field, { enumerable: true, get: () => getOrInsert(known, field, ask).answer }];
    });
    return Object.freeze(Object.defineProperties({}, Object.fromEntries(fields))) as FullColorSpace;
  }
}
