import type { Inline, RichText } from "../../../slack/content/rich-text.js";

type Style = Inline["style"];

const STYLES = { "*": { bold: true }, _: { italic: true }, "~": { strike: true } };
const MARKUP = new RegExp(
  [
    /`(?<code>[^`\n]+)`/,
    /<(?<target>[^<>|]+)(?:\|(?<label>[^<>]*))?>/,
    /(?<![\w*_~])(?<marker>[*_~])(?=\S)(?<styled>(?:<[^<>\n]*>|[^<\n])+?)(?<=\S)\k<marker>(?![^\W_])/,
    /(?<!\w):(?<emoji>[a-z0-9_+-]+):(?!\w)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** The block renderer takes mrkdwn for Markdown and garbles its entities, so it is given rich text instead. */
export function toRichText(mrkdwn: string): RichText {
  const elements = mrkdwn
    .split(/\n?```\n?([\s\S]+?)\n?```\n?/)
    .flatMap((piece, index): RichText["elements"] => {
      if (index % 2 === 1)
        return [{ type: "rich_text_preformatted", elements: [{ type: "text", text: decode(piece) }] }];
      return piece.split(/((?:^>.*\n?)+)/m).flatMap((lines, position): RichText["elements"] => {
        if (position % 2 === 1)
          return [{ type: "rich_text_quote", elements: inlines(lines.replace(/^> ?/gm, "")) }];
        return lines ? [{ type: "rich_text_section", elements: inlines(lines) }] : [];
      });
    });
  return { type: "rich_text", elements };
}

export function literal(text: string): RichText {
  return { type: "rich_text", elements: [{ type: "rich_text_section", elements: [{ type: "text", text }] }] };
}

function inlines(source: string, style?: Style): Inline[] {
  const elements: Inline[] = [];
  let position = 0;
  const takeText = (end: number): void => {
    if (end > position) elements.push({ type: "text", text: decode(source.slice(position, end)), style });
  };
  for (const match of source.matchAll(MARKUP)) {
    const { code, target, label, marker, styled, emoji } = match.groups ?? {};
    takeText(match.index);
    position = match.index + match[0].length;
    if (code) elements.push({ type: "text", text: decode(code), style: { ...style, code: true } });
    if (target) elements.push({ ...token(target, label), style });
    if (styled) elements.push(...inlines(styled, { ...style, ...STYLES[marker as keyof typeof STYLES] }));
    if (emoji) elements.push({ type: "emoji", name: emoji });
  }
  takeText(source.length);
  return elements;
}

function token(target: string, label?: string): Inline {
  const [name = "", first = "", second = ""] = target.slice(1).split("^");
  if (target.startsWith("@")) return { type: "user", user_id: name };
  if (target.startsWith("#")) return { type: "channel", channel_id: name };
  if (!target.startsWith("!")) return { type: "link", url: decode(target), text: label && decode(label) };
  if (name === "subteam") return { type: "usergroup", usergroup_id: first };
  if (name === "date") return { type: "date", timestamp: Number(first), format: second };
  if (name === "here" || name === "channel" || name === "everyone") return { type: "broadcast", range: name };
  return { type: "text", text: label ?? `<${name}>` };
}

function decode(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}
