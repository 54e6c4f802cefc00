/** The name of a person, channel or user group, if it is known. */
export type Names = (id: string) => string | undefined;

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const ENTITY = /&(?:amp|lt|gt);/g;
/** One pass, so that what a person typed as `&lt;` or `<@U1>` is never read a second time. */
const TOKEN_OR_ENTITY = new RegExp(`<((?:[@#!]|[a-z][a-z0-9+.-]*:)[^<>]+)>|${ENTITY.source}`, "gi");

/** Undoes Slack's wire format, and changes nothing else. */
export function decodeSlackText(text: string, names?: Names): string {
  return text.replace(TOKEN_OR_ENTITY, (match, token?: string) =>
    token ? decodeToken(token, names) : decodeEntities(match),
  );
}

/** The ids of the people mentioned, once each, in order. */
export function mentionedUsers(text: string): string[] {
  return [...new Set(text.match(/(?<=<@)[A-Z0-9]+(?=[|>])/g))];
}

export function decodeEntities(text: string): string {
  return text.replace(ENTITY, (entity) => ENTITIES[entity] ?? entity);
}

function decodeToken(token: string, names?: Names): string {
  const [target = "", ...labelParts] = decodeEntities(token).split("|");
  const label = labelParts.join("|");
  const id = target.slice(1).replace("subteam^", "");
  if (target.startsWith("@")) return `@${names?.(id) ?? (label || id)}`;
  if (target.startsWith("#")) return `#${label || (names?.(id) ?? id)}`;
  if (target.startsWith("!date^")) return label;
  if (target.startsWith("!subteam^")) return `@${label.replace(/^@/, "") || (names?.(id) ?? id)}`;
  if (target.startsWith("!")) return `@${label.replace(/^@/, "") || id}`;
  return link(label, target);
}

/** Slack links whatever looks like an address, even `main.py`; that comes back as it was typed. */
export function link(label: string, url: string): string {
  if (label === "" || url === "") return label || url;
  const typed = ["", "http://", "mailto:", "tel:"].some((scheme) => scheme + label === url);
  return typed ? label : `${label} (${url})`;
}
