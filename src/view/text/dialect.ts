import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { cjkFriendlyExtension } from "micromark-extension-cjk-friendly";
import { gfmStrikethroughCjkFriendly } from "micromark-extension-cjk-friendly-gfm-strikethrough";
import { gfm } from "micromark-extension-gfm";

export type Dialect = (markdown: string) => Root;

// A single tilde is more often "about" or a home folder than a strikethrough.
const TILDES = { singleTilde: false };
const GFM = { extensions: [gfm(TILDES)], mdastExtensions: [gfmFromMarkdown()] };
/** By the standard, `**重要：**次へ` is not bold, since no space follows the punctuation. */
const ANY_LANGUAGE = {
  ...GFM,
  extensions: [...GFM.extensions, cjkFriendlyExtension(), gfmStrikethroughCjkFriendly(TILDES)],
};

/** In a table's cell the bar may be escaped. */
const SLACK_LINK = /(?<!\\)<(?<url>(?:https?:\/\/|mailto:)[^\s<>|\\]+)\\?\|(?<label>[^<>\n]*)>/;
/** With no space to end it, an address ends at punctuation, or at a Japanese or Korean particle. */
const RUN_ON_ADDRESS =
  /https?:\/\/[^\s<>]{1,500}?(?=[、。「-】，．！？：；（）،؛؟।]|(?<=[a-zA-Z\d*])[\p{sc=Hiragana}\p{sc=Hangul}])/u;
const SLIPS = new RegExp(`${SLACK_LINK.source}|${RUN_ON_ADDRESS.source}`, "gu");

export const strictGfm: Dialect = (markdown) => fromMarkdown(markdown, GFM);

/** GitHub's Markdown as models write it: in any language, with Slack's links, and with `<br>`. */
export const asModelsWrite: Dialect = (markdown) => {
  const draft = fromMarkdown(markdown, ANY_LANGUAGE);
  const mended = mend(markdown, draft);
  const tree = mended === markdown ? draft : fromMarkdown(mended, ANY_LANGUAGE);
  for (const node of nodesIn(tree)) {
    if (node.type === "html") node.value = node.value.replace(/<br ?\/?>/gi, "\n").replaceAll("<wbr>", "");
  }
  return tree;
};

/** Spells links as the standard wants them. Only a parse can tell where that must not be done. */
function mend(markdown: string, draft: Root): string {
  const kept = nodesIn(draft).filter((node) => isExact(node, markdown));
  const isKept = (at: number): boolean =>
    kept.some(({ position }) => at > (position?.start.offset ?? 0) && at < (position?.end.offset ?? 0));

  return markdown.replace(SLIPS, (slip, url: string | undefined, label: string, at: number) => {
    if (isKept(at)) return slip;
    // Any tag ends a bare address, and this one shows nothing.
    return url ? `[${label.replace(/\\?([[\]|])/g, "\\$1")}](<${url}>)` : `${slip}<wbr>`;
  });
}

/** Code, and links whose ends are marked. */
function isExact({ type, position }: Nodes, markdown: string): boolean {
  if (type === "link") return /[[<]/.test(markdown.charAt(position?.start.offset ?? -1));
  return ["code", "inlineCode", "image", "definition", "html"].includes(type);
}

function nodesIn(node: Nodes): Nodes[] {
  return "children" in node ? [node, ...node.children.flatMap(nodesIn)] : [node];
}
