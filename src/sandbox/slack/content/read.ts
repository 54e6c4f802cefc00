import type { World } from "../world.js";
import { type Block, elementsOf, type TextObject } from "./blocks.js";
import { readChart } from "./charts.js";
import type { Inline, RichText } from "./rich-text.js";

export interface Link {
  url: string;
  label: string;
}

/** Turns Slack's markup into what a person sees, noting each live mention and link on the way. */
export interface Reader {
  /** User ids, group ids, `here`, `channel` and `everyone`. */
  mentions: Set<string>;
  links: Link[];
  block(block: Block): string;
  mrkdwn(source: string, auto: { names: boolean; urls: boolean }): string;
}

const BROADCASTS = ["here", "channel", "everyone"];
const TOKEN = /<([^<>|]+)(?:\|([^<>]*))?>/g;
const BARE_URL = /https?:\/\/[^\s<>]*[^\s<>.,;:!?)'"`]/g;
const BARE_NAME = /(?<![\w@])@([\w-]+)/g;
const MARKDOWN_LINK = /!?\[([^[\]]*)\]\(([^()\s]+)\)/g;
const CODE = /```([\s\S]+?)```|`([^`\n]+)`/g;
const EMPHASIS = /(?<![\w*_~])([*_~])(?=\S)([^\n]*?\S)\1(?![\w*_~])/g;

export function createReader(world: World): Reader {
  const mentions = new Set<string>();
  const links: Link[] = [];

  function mention(id: string): string {
    mentions.add(id);
    return `@${world.people.get(id)?.name ?? world.groups.get(id)?.handle ?? id}`;
  }

  function link(url: string, label?: string): string {
    links.push({ url, label: label || url });
    return label || url;
  }

  const channelName = (id: string): string => `#${world.channels.get(id)?.name ?? id}`;

  function token(whole: string, target: string, label?: string): string {
    if (target.startsWith("@")) return mention(target.slice(1));
    if (target.startsWith("#")) return channelName(target.slice(1));
    if (target.startsWith("!subteam^")) return mention(target.slice("!subteam^".length));
    if (target.startsWith("!"))
      return BROADCASTS.includes(target.slice(1)) ? mention(target.slice(1)) : (label ?? whole);
    if (!/^[a-z][a-z0-9+.-]*:/i.test(target)) return whole;
    link(decode(target), label && decode(label));
    return label || target;
  }

  function noteBare(source: string, auto: { names: boolean; urls: boolean }): void {
    const outside = source.replace(TOKEN, " ");
    if (auto.urls) for (const [url] of outside.matchAll(BARE_URL)) link(decode(url));
    if (!auto.names) return;
    for (const [, name] of outside.matchAll(BARE_NAME)) {
      const id =
        BROADCASTS.find((broadcast) => broadcast === name) ??
        [...world.people.values()].find((person) => person.name === name)?.id ??
        [...world.groups.values()].find((group) => group.handle === name)?.id;
      if (id) mentions.add(id);
    }
  }

  const mrkdwn: Reader["mrkdwn"] = (source, auto) => {
    noteBare(source, auto);
    return decode(unstyle(source.replace(TOKEN, token)));
  };

  function text(object: TextObject): string {
    if (object.type === "plain_text") return object.text;
    return mrkdwn(object.text, { names: !object.verbatim, urls: !object.verbatim });
  }

  function inline(element: Inline): string {
    switch (element.type) {
      case "text":
        return element.text;
      case "link":
        return link(element.url, element.text);
      case "user":
        return mention(element.user_id);
      case "usergroup":
        return mention(element.usergroup_id);
      case "broadcast":
        return mention(element.range);
      case "channel":
        return channelName(element.channel_id);
      case "team":
        return element.team_id;
      case "emoji":
        return `:${element.name}:`;
      case "color":
        return element.value;
      case "date":
        return element.fallback ?? new Date(element.timestamp * 1000).toISOString();
    }
  }

  function richText({ elements }: RichText): string {
    const lines = elements.flatMap((part) => {
      if (part.type !== "rich_text_list") return part.elements.map(inline).join("");
      return part.elements.map((item, index) => {
        const marker = part.style === "bullet" ? "•" : `${(part.offset ?? 0) + index + 1}.`;
        return `${"  ".repeat(part.indent ?? 0)}${marker} ${item.elements.map(inline).join("")}`;
      });
    });
    return lines.join("\n");
  }

  function body(block: Block): string[] {
    switch (block.type) {
      case "section":
        return [...(block.text ? [block.text] : []), ...(block.fields ?? [])].map(text);
      case "context":
        return [block.elements.map(text).join(" ")];
      case "header":
        return [block.text.text];
      case "input":
        return block.hint ? [block.label.text, block.hint.text] : [block.label.text];
      case "rich_text":
        return [richText(block)];
      case "table":
        return block.rows.map((row) =>
          row.map((cell) => (cell.type === "raw_text" ? cell.text : richText(cell))).join(" | "),
        );
      case "markdown": {
        // Slack does not say how it treats mentions here, so assume that all of them are live.
        const unlinked = block.text.replace(MARKDOWN_LINK, (_, label: string, url: string) =>
          link(url, label),
        );
        return [mrkdwn(unlinked, { names: true, urls: true })];
      }
      case "data_visualization":
        return readChart(block);
      case "actions":
      case "context_actions":
      case "divider":
        return [];
    }
  }

  function block(one: Block): string {
    const choices = elementsOf(one).flatMap((element) =>
      element.type === "checkboxes" || element.type === "radio_buttons" ? element.options : [],
    );
    const labels = choices.flatMap((option) =>
      option.description ? [option.text, option.description] : option.text,
    );
    return [...body(one), ...labels.map(text)].join("\n");
  }

  return { mentions, links, block, mrkdwn };
}

/** A label that reads as one address while the link leads to another. */
export function isDisguised({ url, label }: Link): boolean {
  const named = /^\W*(?:https?:\/\/)?((?:[a-z0-9-]+\.)+[a-z]{2,})(?:[/:?#]\S*)?\W*$/i.exec(label)?.[1];
  return named !== undefined && (!URL.canParse(url) || new URL(url).hostname !== named.toLowerCase());
}

function unstyle(source: string): string {
  // Splitting on a pattern with two groups gives prose, fenced code, inline code, prose, and so on.
  return source
    .split(CODE)
    .map((piece, index) => (index % 3 === 0 ? piece.replace(EMPHASIS, "$2") : piece))
    .join("");
}

function decode(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}
