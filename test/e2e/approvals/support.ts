import type { SessionDriver } from "../../../src/sandbox/agents/index.js";
import type { Message } from "../../../src/sandbox/slack/index.js";
import { type AuditRow, readAudit } from "../../../src/store/audit.js";
import type { World, WorldOptions } from "../../harness/world.js";

export const ASK = { permission_policy: { type: "always_ask" } } as const;
export const ALL_ASK = [{ type: "agent_toolset_20260401", default_config: ASK } as const];

/** A lead that asks before every built-in tool, under these rules. */
export function ruled(rules: object[], config?: WorldOptions["config"]): WorldOptions {
  return { agent: { tools: ALL_ASK }, lead: { rules }, config };
}

/** The message that holds the request with this text in it. */
export function requestFor({ slack }: World, text: string, button = "Deny") {
  return slack.waitForMessage({ text, button });
}

/** Starts a run whose lead asks to run one command. */
export async function runThatAsks(world: World, command: string, options?: Parameters<World["run"]>[1]) {
  const run = await world.run(`please ${command}`, options);
  const call = run.session.asks("bash", { command });
  return { ...run, call, request: await requestFor(world, command) };
}

/** Every confirmation that reached the session, whether or not it took effect. */
export function confirmations(session: SessionDriver) {
  return session.received.flatMap((event) =>
    event.type === "user.tool_confirmation" ? [[event.tool_use_id, event.result]] : [],
  );
}

export async function auditRows({ redis }: World, action?: string) {
  const rows: AuditRow[] = [];
  for await (const row of readAudit(redis)) rows.push(row);
  return rows.filter((row) => !action || row.action === action);
}

/** The audit as lines of `who outcome`. */
export async function audited(world: World, action: string) {
  return (await auditRows(world, action)).map(({ who, outcome }) => `${who} ${outcome}`);
}

/** What the first button with this label points at. */
export function targetOfButton({ blocks }: Message, label: string) {
  return blocks
    .flatMap((block) => (block.type === "actions" ? block.elements : []))
    .flatMap((element) =>
      element.type === "button" && element.text.text === label ? [element.value] : [],
    )[0];
}

/** The texts of a message's code blocks. */
export function codeIn({ blocks }: Pick<Message, "blocks">) {
  return blocks
    .flatMap((block) => (block.type === "rich_text" ? block.elements : []))
    .flatMap((part) => (part.type === "rich_text_preformatted" ? part.elements : []))
    .map((element) => ("text" in element ? element.text : ""));
}
