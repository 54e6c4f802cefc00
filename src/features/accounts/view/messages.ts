/** What Slack says about people's own accounts. */

import type { ModalView } from "@slack/types";
import { code, context, plain, section } from "../../../view/blocks.js";
import { field, modal, noticeForm } from "../../../view/forms/forms.js";
import { COMMAND_CHARS, codes, commands } from "../../../view/refusals/acting-as.js";
import { reason } from "../../../view/refusals/refusals.js";
import { escapeText } from "../../../view/text/escape.js";
import { mention, plural } from "../../../view/words.js";
import { notRenewable } from "./pages.js";

export const CONNECT_FORM = "connect";

export const CONNECTION = {
  which: (words: string[]) =>
    reason(
      "which_connection",
      words.length > 0
        ? `Here you can type ${commands(words).join(" or ")}.`
        : "No agent here uses your own accounts, so there is nothing to connect.",
    ),
  whichToRemove: reason("which_connection", "Name the connection, as in `/agent disconnect github`."),
  noPublicUrl: reason(
    "no_public_url",
    "Switchboard has no public address to sign in through. Ask the operator to set `SWITCHBOARD_PUBLIC_URL`, or for a vault with your credential (`personal_vaults`).",
  ),
  expired: reason("link_expired", "That link has been used or has expired. Type `/agent connect` again."),
  wrongCode: reason(
    "wrong_code",
    "That is not the code. Open the link above, and type the one that it shows.",
  ),
  tooManyTries: reason("too_many_codes", "That was too many tries. Type `/agent connect` again."),
};

export function connectForm({ id, url, server }: { id: string; url: string; server: string }): ModalView {
  const blocks = [
    section(
      `1. <${escapeText(url)}|Open this link>. It shows a code.\n2. Type that code below.\n3. Go back to the page, and sign in to ${code(server)}.`,
    ),
    {
      ...field("text", "Code", { type: "plain_text_input" }),
      hint: plain("Only a code from your own browser. Never one that someone gives you."),
    },
    context("If you are connected already, this replaces that connection and closes the runs that use it."),
  ];
  return modal("Connect your account", blocks, { id: CONNECT_FORM, submit: "Confirm", metadata: id });
}

export function confirmedForm(server: string): ModalView {
  return noticeForm(
    "One more step",
    `Go back to the page, press *Continue*, and sign in to ${code(server)}.`,
  );
}

function closing(runs: number): string {
  return runs > 0 ? ` I have closed ${plural(runs, "run")} that used the old connection.` : "";
}

/** `lastsMs` is given for a connection that cannot be renewed. */
export function connectedLine(server: string, closedRuns: number, lastsMs?: number): string {
  const expiry = lastsMs === undefined ? "" : `⚠️ ${notRenewable(lastsMs)} `;
  return `Your ${code(server)} account is connected. ${expiry}${code(`/agent disconnect ${server}`, COMMAND_CHARS)} removes it.${closing(closedRuns)}`;
}

export function disconnectedLine(
  server: string,
  { isDeleted, closedRuns }: { isDeleted: boolean; closedRuns: number },
): string {
  if (!isDeleted) return `You have no ${code(server)} connection.${closing(closedRuns)}`;
  return `Your ${code(server)} credential is deleted from your vault.${closing(closedRuns)} To withdraw the grant too, revoke it in that account's settings.`;
}

export function stillOpenLine(server: string, runs: number): string {
  const [open, them] = runs === 1 ? ["is", "it"] : ["are", "them"];
  const again = code(`/agent disconnect ${server}`, COMMAND_CHARS);
  return (
    `*You are still connected to ${code(server)}.* ${plural(runs, "run")} that can use the connection ${open} still open, and would go on with a shared credential. ` +
    `I have asked for ${them} to be closed. Once my Home tab shows that, type ${again} again. To cut access now, revoke the grant in that account's settings.`
  );
}

export function alsoActsNote(user: string, servers: string[]): string {
  return `🔑 This run now also acts as ${mention(user)} on ${codes([...new Set(servers)])}.`;
}

export function disconnectFailedLine(server: string): string {
  return `I could not finish disconnecting ${code(server)}, so it may still be connected. Try again.`;
}
