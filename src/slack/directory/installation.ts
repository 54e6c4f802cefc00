import { z } from "zod";

const id = z.object({ id: z.string() }).nullish().catch(undefined);
const text = z.string().nullish().catch(undefined);

/** A command names these in flat fields, and a press, a shortcut or a form in objects. */
const payloadSchema = z.object({
  team: id,
  team_id: text,
  enterprise: id,
  enterprise_id: text,
  is_enterprise_install: z.union([z.boolean(), z.stringbool()]).catch(false),
  view: z.object({ app_installed_team_id: text }).optional().catch(undefined),
});

/**
 * The workspace or organisation whose installation of the app a request is for. It does not say where the person
 * is from: in a shared channel that can be anywhere, and their standing is looked up apart.
 */
export function installationOf(body: unknown): string | undefined {
  const payload = payloadSchema.parse(body);
  // An organisation's installation has no `team`. In Slack Connect, a form's `team` can be the other side's.
  const installation = payload.is_enterprise_install
    ? (payload.enterprise?.id ?? payload.enterprise_id)
    : (payload.view?.app_installed_team_id ?? payload.team?.id ?? payload.team_id);
  return installation ?? undefined;
}
