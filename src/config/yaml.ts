/** The config's text as data, and the mistakes that are YAML's own. */
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import { SettingsError } from "./error.js";

/** The parser's own words for these are many, and point at lines that look right. */
const CAUSES: [RegExp, string][] = [
  [/^```/m, "this line is a Markdown code fence. Remove it, and the one that closes it."],
  [/^ *\t|\u00a0/m, "this line has a tab, a no-break space or both; YAML needs plain spaces"],
  [/: +\{\{/, "a value that starts with {{ needs quotes"],
];

/** Sentences, in which people name a #channel or a #123. */
const PROSE_KEYS = ["prompt", "instructions", "rubric", "deny", "system"];

export function readYaml(
  yamlText: string,
  file: string,
): { written: unknown; lineOf(path: PropertyKey[]): number } {
  const lines = new LineCounter();
  const document = parseDocument(yamlText, { lineCounter: lines, merge: true, prettyErrors: false });
  const broken = syntaxErrors(document, yamlText);
  if (broken.length > 0) {
    throw new SettingsError(
      broken.map(([offset, message]) => `${file}:${lines.linePos(offset).line}: ${message}`),
    );
  }

  keepParamsAsWritten(document);
  return { written: dataOf(document, file), lineOf: (path) => lineOf(path, document, lines) };
}

/** A `<<` that is given no mapping, and aliases that multiply without end, are found only here. */
function dataOf(document: Document, file: string): unknown {
  try {
    return document.toJS({ maxAliasCount: 10_000 }) ?? {};
  } catch (error) {
    throw new SettingsError([`${file}: ${(error as Error).message}. Check its anchors and each <<.`]);
  }
}

function syntaxErrors(document: Document, yamlText: string): [offset: number, message: string][] {
  // After a comment, bare carriage returns raise no error: the whole file is read as that comment.
  const bareReturn = yamlText.search(/\r[^\n]/);
  if (bareReturn >= 0)
    return [[bareReturn, "a bare carriage return ends this line. Save the file with LF or CRLF line ends."]];
  for (const [pattern, cause] of document.errors.length > 0 ? CAUSES : []) {
    const offset = yamlText.search(pattern);
    if (offset >= 0) return [[offset, cause]];
  }
  const errors = document.errors.map(({ pos, message }): [number, string] => [pos[0], message]);
  // An alias's own `resolve` walks the whole document each time.
  const anchors = new Set<string | undefined>();
  visit(document, {
    Value(_key, node) {
      anchors.add(node.anchor);
      if (isScalar(node) && String(node.value).includes("\uFFFD"))
        errors.push([node.range?.[0] ?? 0, "this is not UTF-8 text. Save the file as UTF-8."]);
    },
    Pair(_key, { key, value }) {
      if (!PROSE_KEYS.includes(String(key)) || !isScalar(value) || value.type !== "PLAIN") return;
      const end = value.range?.[1] ?? 0;
      const word = /^ +(#[\p{L}\p{N}]\S*)/u.exec(yamlText.slice(end))?.[1];
      if (word)
        errors.push([
          end,
          `${word} starts a comment, which cuts ${key} short. Put the text in quotes, or a space after the #.`,
        ]);
    },
    Alias(_key, { source, range }) {
      if (!anchors.has(source))
        errors.push([range?.[0] ?? 0, `a value that starts with * needs quotes: "*${source}"`]);
    },
  });
  return errors;
}

/** A runbook's values are text, and YAML would make 1.1 of the version 1.10. */
function keepParamsAsWritten(document: Document): void {
  for (const part of ["runbooks", "channels"].map((key) => document.get(key)).filter(isNode))
    visit(part, {
      Scalar(_key, scalar, path) {
        const isParam = path.some((node) => isPair(node) && String(node.key) === "params");
        if (isParam && ["number", "boolean"].includes(typeof scalar.value)) scalar.value = scalar.source;
      },
    });
}

/** The line of the deepest part of `path` that the document has. */
function lineOf(path: PropertyKey[], document: Document, lines: LineCounter): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part)
      : undefined;
    node = isSeq(node) ? node.items[Number(part)] : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start) && start.range) offset = start.range[0];
  }
  return lines.linePos(offset).line;
}
