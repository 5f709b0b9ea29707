import { addMapping, type EncodedSourceMap, GenMapping, setSourceContent, toEncodedMap } from "@jridgewell/gen-mapping";
import type { Source } from "./source.ts";

/** A stretch of the parsed text. An empty one says where the generated text after it comes from. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Output under construction: generated text and stretches of the source, nested in order. */
export type Code = string | number | Span | readonly Code[];

export function js(texts: TemplateStringsArray, ...parts: Code[]): Code {
  return texts.map((text, index) => [text, parts[index] ?? ""]);
}

export function commaList(items: readonly Code[]): Code {
  return items.map((item, index) => (index === 0 ? item : [", ", item]));
}

export interface Rendered {
  readonly code: string;
  readonly map: EncodedSourceMap;
}

export function render(root: Code, source: Source): Rendered {
  const map = new GenMapping();
  setSourceContent(map, source.file, source.original);
  let [code, line, column] = ["", 1, 0];
  const write = (text: string): void => {
    code += text;
    const lines = text.split("\n");
    line += lines.length - 1;
    column = (lines.length === 1 ? column : 0) + lines[lines.length - 1].length;
  };
  const copy = ({ start, end }: Span): void => {
    let offset = start;
    for (const word of source.text.slice(start, end).split(/(?<![\w$])(?=[\w$])|(?<=\n)/)) {
      const site = source.siteAt(offset);
      const original = { line: site.line, column: site.column - 1 };
      addMapping(map, { generated: { line, column }, source: source.file, original });
      write(word);
      offset += word.length;
    }
  };
  const pending = [root];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (typeof next !== "object") write(String(next));
    else if ("start" in next) copy(next);
    else for (let index = next.length - 1; index >= 0; index--) pending.push(next[index]);
  }
  return { code, map: toEncodedMap(map) };
}
