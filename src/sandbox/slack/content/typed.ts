import type { Inline, RichText } from "./rich-text.js";

const RECOGNISED = new RegExp(
  [
    /<@(?<user>[A-Z0-9]+)(?:\|[^<>]*)?>/,
    /<#(?<channel>[A-Z0-9]+)(?:\|[^<>]*)?>/,
    /<!subteam\^(?<group>[A-Z0-9]+)(?:\|[^<>]*)?>/,
    /<!(?<range>here|channel|everyone)>/,
    /(?<url>https?:\/\/[^\s<>|]*[^\s<>|.,;:!?)'"`])/,
    /(?<![\w.+-])(?<email>[\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+)/,
    /(?<![\w./@-])(?<domain>(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev))\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** What Slack makes of typed text: entities, wrapped links, and the same again as a rich text block. */
export function encodeTyped(typed: string): { text: string; blocks: RichText[] } {
  const elements: Inline[] = [];
  let text = "";
  let position = 0;
  const takeLiteral = (end: number): void => {
    const literal = typed.slice(position, end);
    if (literal) elements.push({ type: "text", text: literal });
    text += encode(literal);
  };
  for (const match of typed.matchAll(RECOGNISED)) {
    takeLiteral(match.index);
    const element = recognise(match.groups ?? {});
    elements.push(element);
    text +=
      element.type === "link"
        ? `<${encode(element.url)}${element.text ? `|${element.text}` : ""}>`
        : match[0];
    position = match.index + match[0].length;
  }
  takeLiteral(typed.length);
  return {
    text,
    blocks: text ? [{ type: "rich_text", elements: [{ type: "rich_text_section", elements }] }] : [],
  };
}

function recognise({
  user,
  channel,
  group,
  range,
  url,
  email,
  domain,
}: Record<string, string | undefined>): Inline {
  if (user) return { type: "user", user_id: user };
  if (channel) return { type: "channel", channel_id: channel };
  if (group) return { type: "usergroup", usergroup_id: group };
  if (range === "here" || range === "channel" || range === "everyone") return { type: "broadcast", range };
  if (url) return { type: "link", url };
  return { type: "link", url: email ? `mailto:${email}` : `http://${domain}`, text: email ?? domain };
}

function encode(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
