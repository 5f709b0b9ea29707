import type { Answer, Assumption, Question, Signature } from "../base/signature.ts";
import { answerTo, holdFor } from "./answers.ts";
import { refuseVideoFrames, videoFrameReader } from "./frames/video-frame.ts";
import type { Runner } from "./runner.ts";

type AnyRunner = Runner<unknown, unknown>;

/** A pipeline that has been traced for one call's answers. */
export interface Recipe {
  readonly signature: Signature;
  build(): Promise<AnyRunner>;
  buildSync(): AnyRunner;
}

interface Variant {
  readonly assumptions: readonly Assumption[];
  ready(): AnyRunner | Promise<AnyRunner>;
  readySync(): AnyRunner;
}

/** A constant that changes at every call must not fill the memory with programs. */
const MOST_VARIANTS = 128;

function variantOf(recipe: Recipe): Variant {
  let runner: AnyRunner | undefined;
  let building: Promise<AnyRunner> | undefined;
  const build = async (): Promise<AnyRunner> => {
    try {
      const built = await recipe.build();
      runner ??= built;
      return runner;
    } finally {
      building = undefined;
    }
  };
  return {
    assumptions: recipe.signature.assumptions ?? [],
    ready() {
      if (runner) return runner;
      building ??= build();
      return building;
    },
    readySync: () => (runner ??= recipe.buildSync()),
  };
}

/** Gives each call to the program that was traced for its formats and constants, and builds those that are new. */
export function withVariants<First extends AnyRunner>(
  first: First,
  { assumptions = [] }: Signature,
  retrace: (oracle: (question: Question) => Answer) => Recipe,
): First {
  if (assumptions.length === 0) return first;
  const frames = assumptions.flatMap(({ question }) => (question.topic === "format" ? question : []));
  const readVideoFrames = videoFrameReader(frames);
  /** The latest used comes first. */
  const variants: Variant[] = [{ assumptions, ready: () => first, readySync: () => first }];

  function variantFor(args: unknown): Variant {
    const index = variants.findIndex((each) => holdFor(each.assumptions, args));
    if (index === 0) return variants[0];
    const [variant] = index > 0 ? variants.splice(index, 1) : [variantOf(retrace((asked) => answerTo(asked, args)))];
    if (variants.unshift(variant) > MOST_VARIANTS) variants.pop();
    return variant;
  }

  async function run(given: unknown, options?: never): Promise<unknown> {
    const reading = readVideoFrames(given);
    const args = reading ? await reading : given;
    const runner = variantFor(args).ready();
    return (runner instanceof Promise ? await runner : runner)(args, options);
  }

  function sync(args: unknown, options?: never): unknown {
    refuseVideoFrames(frames, args);
    return variantFor(args).readySync().sync(args, options);
  }

  return Object.assign(run, first, { sync });
}
