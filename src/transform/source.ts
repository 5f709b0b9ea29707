import { originalPositionFor, type SourceMapInput, TraceMap } from "@jridgewell/trace-mapping";
import { type Program, parse } from "acorn";
import type { transform } from "sucrase";
import { CalotypeError, type Site } from "../base/errors.ts";

/** A file as JavaScript, with the way back to what the user wrote. */
export interface Source {
  readonly file: string;
  readonly original: string;
  readonly text: string;
  siteAt(offset: number): Site;
}

export type TypeScriptCompiler = typeof transform;

export function isTypeScript(file: string): boolean {
  return /\.m?ts$/.test(file);
}

export function readSource(original: string, file: string, compiler: TypeScriptCompiler): Source {
  const { text, map } = isTypeScript(file)
    ? withoutTypes(original, file, compiler)
    : { text: original, map: undefined };
  const lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  const originalLines = original.split("\n");
  const siteAt = (offset: number): Site => {
    let [low, high] = [0, lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (lineStarts[middle] <= offset) low = middle;
      else high = middle;
    }
    const position = { line: low + 1, column: offset - lineStarts[low] };
    // Removing types moves columns but never lines.
    const mapped = map && originalPositionFor(map, position).column;
    // Sucrase's columns stand still after a template that starts with a substitution.
    const isSound = typeof mapped === "number" && originalLines[low]?.[mapped] === text[offset];
    const column = isSound ? mapped : position.column;
    return { file, line: position.line, column: column + 1 };
  };
  return { file, original, text, siteAt };
}

function withoutTypes(original: string, file: string, compiler: TypeScriptCompiler): { text: string; map: TraceMap } {
  try {
    const { code, sourceMap } = compiler(original, {
      transforms: ["typescript"],
      disableESTransforms: true,
      filePath: file,
      sourceMapOptions: { compiledFilename: file },
    });
    return { text: code, map: new TraceMap(sourceMap as SourceMapInput) };
  } catch (error) {
    const { loc } = error as { loc?: { line: number; column: number } };
    throw syntaxError(error as Error, loc && { file, line: loc.line, column: loc.column });
  }
}

export function parseSource(source: Source): Program {
  try {
    return parse(source.text, { ecmaVersion: "latest", sourceType: "module", ranges: true });
  } catch (error) {
    throw syntaxError(error as Error, source.siteAt((error as { pos?: number }).pos ?? 0));
  }
}

function syntaxError(cause: Error, site: Site | undefined): CalotypeError {
  const reason = cause.message.replace(/^Error transforming .*?: /, "").replace(/ \(\d+:\d+\)$/, "");
  const remedy = "Correct the syntax. The file is read as an ES module.";
  return new CalotypeError({ code: "syntax-error", message: `${reason}.`, remedy, site }, { cause });
}
