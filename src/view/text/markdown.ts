import type { List, RootContent, Table as TableNode } from "mdast";
import { asModelsWrite } from "./dialect.js";
import { linkSpans, literal, toSpans } from "./inline.js";
import { type Content, LIMITS } from "./limits.js";
import { mask } from "./mask.js";
import { parseMarkdown } from "./parse.js";
import { type Part, plainText, type Row, rowText, type Span, type Table } from "./parts.js";
import { fitsPiece, splitParts } from "./split.js";

interface Nesting {
  quoted: boolean;
  listDepth: number;
}

/** A header is repeated in every piece, so a longer one would crowd out the rows. */
const MAX_HEADER_CHARS = 800;

/**
 * Renders Markdown of up to 40,000 characters as one or more messages, with credentials masked.
 * It uses only blocks whose text is literal, so nothing in them can mention anyone.
 */
export function renderMarkdown(markdown: string, dialect = asModelsWrite): Content[] {
  return splitParts(toParts(parseMarkdown(mask(markdown), dialect), { quoted: false, listDepth: 0 }));
}

/** The text as it was written, masked, in as many messages as it needs. */
export function renderPlain(text: string): Content[] {
  const spans = literal(text.trim());
  return spans.length > 0 ? splitParts([{ kind: "prose", quoted: false, spans }]) : [];
}

function toParts(nodes: RootContent[], nesting: Nesting): Part[] {
  return nodes.flatMap((node) => nodeParts(node, nesting));
}

function nodeParts(node: RootContent, nesting: Nesting): Part[] {
  const passage = (kind: "prose" | "heading" | "code", spans: Span[]): Part[] =>
    plainText(spans).trim() === "" ? [] : [{ kind, spans, quoted: nesting.quoted }];

  switch (node.type) {
    case "paragraph":
      return passage("prose", toSpans(node.children));
    case "heading":
      return passage("heading", toSpans(node.children, { bold: true }));
    case "html":
      return passage("prose", literal(node.value));
    case "thematicBreak":
      return passage("prose", literal("———"));
    case "code":
      // More than a language after the fence, such as a file name, is meant to be read.
      return [
        ...passage("heading", literal(node.meta ? `${node.lang} ${node.meta}` : "")),
        ...passage("code", literal(node.value)),
      ];
    case "definition":
      return passage("prose", [...literal(`[${node.label}]: `), ...linkSpans([], node)]);
    case "footnoteDefinition":
      return [...passage("heading", literal(`[^${node.label}]:`)), ...toParts(node.children, nesting)];
    case "blockquote":
      return toParts(node.children, { ...nesting, quoted: true });
    case "list":
      return listParts(node, nesting);
    case "table":
      return tableParts(node, nesting);
    default:
      return [];
  }
}

function listParts(list: List, { quoted, listDepth }: Nesting): Part[] {
  const start = list.start ?? 1;
  // Slack cannot count from zero, so such a list spells its numbers out.
  const spelt = list.ordered && start === 0;
  return list.children.flatMap((item, index): Part[] => {
    const firstOther = item.children.findIndex((child) => child.type !== "paragraph");
    const leading = firstOther === -1 ? item.children : item.children.slice(0, firstOther);
    const box = typeof item.checked === "boolean" ? (item.checked ? "☑ " : "☐ ") : "";
    const spans = [
      ...literal((spelt ? `${index}. ` : "") + box),
      ...leading.flatMap((child, at) =>
        child.type === "paragraph" ? [...literal(at > 0 ? "\n" : ""), ...toSpans(child.children)] : [],
      ),
    ];
    const number = list.ordered && !spelt ? start + index : undefined;
    return [
      { kind: "item", spans, quoted, depth: listDepth, number },
      ...toParts(item.children.slice(leading.length), { quoted, listDepth: listDepth + 1 }),
    ];
  });
}

function tableParts(node: TableNode, { quoted }: Nesting): Part[] {
  const grid = node.children.map((row) => row.children.map((cell) => toSpans(cell.children)));
  const width = Math.max(...grid.map((cells) => cells.length));
  const preformatted: Part[] = [{ kind: "code", quoted, spans: literal(grid.map(rowText).join("\n")) }];
  if (width > LIMITS.tableColumns) return preformatted;

  const [header = [], ...body] = grid.map((cells) =>
    Array.from({ length: width }, (_, at) => cells[at] ?? []),
  );
  if (body.length === 0 || rowText(header).length > MAX_HEADER_CHARS) return preformatted;

  const table: Table = { header, align: header.map((_, at) => node.align?.[at] ?? "left") };
  const rows = body.map((cells): Row => ({ kind: "row", table, cells }));
  return rows.every((row) => fitsPiece([row])) ? rows : preformatted;
}
