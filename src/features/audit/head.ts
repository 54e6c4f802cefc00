/** Whoever can write to Redis can make a whole new chain, but not one that ends in a head which is kept elsewhere. */
import { tellAdmins } from "../../operations/admins.js";
import type { Services } from "../../operations/services.js";
import { type Head, headText } from "../../run/audit/chain.js";
import { dayOf } from "../../run/spending/spending.js";
import type { Mrkdwn } from "../../run/text.js";
import { auditStore } from "../../store/audit.js";

export async function logHead(services: Services): Promise<void> {
  const head = await auditStore(services).head();
  if (head) services.log.info({ head: headText(head) }, "audit head");
}

/** Once each UTC day, from the one after the log's first entry. */
export async function sendHead(services: Services, signal: AbortSignal): Promise<void> {
  const { config, directory } = services;
  const today = dayOf(services.sharedNow());
  const name = `audit-head:${today}`;
  if (config.admins.length === 0 || (await directory.taken(name))) return;
  const [first, head] = await Promise.all([auditStore(services).first(), auditStore(services).head()]);
  if (!first || !head || dayOf(first.atMs) >= today) return;
  if (await tellAdmins(services, name, headNotice(head), signal)) await directory.first(name);
}

function headNotice(head: Head): Mrkdwn {
  return (
    `🔏 The audit log has reached entry ${head.seq}. There is nothing to do but keep this message. ` +
    `At any later time, this shows whether those entries have been altered:\n\`switchboard audit verify --head ${headText(head)}\``
  );
}
