/** The pages that a browser is shown while a person connects an account. Every field is plain text. */
import { html, raw } from "hono/html";
import { label } from "../../../view/blocks.js";
import { duration, plural } from "../../../view/words.js";

const CAUSE_CHARS = 300;
const AGAIN = "To start again, type /agent connect in Slack.";

const STYLE = `:root { color-scheme: light dark }
body { font: 1.1rem/1.5 system-ui, sans-serif; max-width: 32rem; margin: 3rem auto; padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; line-height: 1.25 }
code { display: block; font-size: 2.25rem; letter-spacing: 0.08em; user-select: all }
button { font: inherit; padding: 0.6rem 1.4rem }`;

export interface Page {
  status: 200 | 403 | 410 | 502 | 503;
  title: string;
  paragraphs: string[];
  code?: string;
  button?: string;
}

interface Subject {
  user: string;
  name: string;
  server: string;
}

/** With the id, since anyone can take any name. */
function whose({ name, user }: Subject): string {
  return `${label(name)} (${user})`;
}

function warning(subject: Subject): string {
  return `Agents that ${whose(subject)} runs in Slack will act as the account that you sign in with. If that is not you, close this page.`;
}

function oldConnection(server: string, isGone: boolean): string {
  return isGone
    ? `Your old ${server} connection is gone, and any runs that used it are closed.`
    : `Your old ${server} connection may be gone, and any runs that used it may be closed.`;
}

export function notRenewable(lastsMs: number): string {
  return `It will stop working in ${duration(lastsMs)}, because the server gave no way to renew it. Connect again then, and tell Switchboard's operator, who may be able to ask the server for offline access.`;
}

function failure(status: Page["status"], title: string, ...paragraphs: string[]): Page {
  return { status, title, paragraphs };
}

export const PAGES = {
  code: (subject: Subject, code: string, { isEarly = false } = {}): Page => ({
    status: 200,
    title: `Connect ${subject.server}`,
    paragraphs: [
      warning(subject),
      `${isEarly ? "Slack has not had this code yet. Type it" : "Type this code"} into the form that is open in your Slack, then come back here. Never give it to anyone, whoever asks.`,
    ],
    code: code.replace(/^\d{4}/, "$& "),
    button: "Continue",
  }),
  confirmed: (subject: Subject): Page => ({
    status: 200,
    title: `Connect ${subject.server}`,
    paragraphs: [warning(subject)],
    button: "Continue",
  }),
  connected: (subject: Subject, lastsMs?: number): Page => ({
    status: 200,
    title: `${subject.server} is connected`,
    paragraphs: [
      `It is connected for ${whose(subject)}. You can close this page and go back to Slack.`,
      ...(lastsMs === undefined ? [] : [notRenewable(lastsMs)]),
    ],
  }),
  expired: failure(410, "This link no longer works", "It has been used, or has expired.", AGAIN),
  otherBrowser: failure(
    403,
    "Nothing was connected",
    "Only the browser whose code was typed in Slack can sign in, and it must accept cookies.",
    AGAIN,
  ),
  declined: ({ server }: Subject, error: string): Page =>
    failure(403, "Nothing was connected", `${server} answered: ${label(error)}`, AGAIN),
  cannotBegin: ({ server }: Subject, cause: string): Page => ({
    ...failure(
      502,
      `Signing in to ${server} could not begin`,
      label(cause, CAUSE_CHARS),
      "Try again, or show this to Switchboard's operator.",
    ),
    button: "Try again",
  }),
  cannotFinish: ({ server }: Subject, cause: string, reconnect?: { isOldGone: boolean }): Page =>
    failure(
      502,
      `Connecting ${server} did not finish`,
      label(cause, CAUSE_CHARS),
      ...(reconnect ? [oldConnection(server, reconnect.isOldGone)] : []),
      AGAIN,
    ),
  stillOpen: ({ server }: Subject, runs: number): Page =>
    failure(
      503,
      `Your old ${server} connection is still in place`,
      `It cannot be replaced until ${plural(runs, "run")} that can use it ${runs === 1 ? "has" : "have"} closed. That has been asked for, and is not done yet.`,
      "Once the app's Home tab in Slack shows that it is done, type /agent connect again.",
    ),
  unavailable: failure(503, "Switchboard cannot answer just now", "Reload this page in a minute."),
};

/** A cause for `cannotFinish`. */
export function anthropicFailed(status: number): string {
  return `Anthropic answered with an error (${status}).`;
}

/** `html` escapes whatever is put into it. */
export function renderPage({ title, paragraphs, code, button }: Page): string | Promise<string> {
  return html`<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Switchboard</title><style>${raw(STYLE)}</style>
<main><h1>${title}</h1>
${paragraphs.map((text) => html`<p>${text}</p>`)}
${code && html`<code>${code}</code>`}
${button && html`<form method="post"><p><button>${button}</button></p></form>`}
</main></html>`;
}
