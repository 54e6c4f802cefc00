import type { AgentsApi } from "../../agents/api.js";
import type { Roster } from "../../agents/roster.js";
import { credentialsIn, isSameServer, serverUrl } from "../../agents/vaults.js";
import type { Run } from "../../run/run.js";
import { OperatorError } from "../../support/errors.js";
import { lackingAtStart } from "../../view/connections.js";

/**
 * The first vault with a credential for a server wins, so the person's goes first. If it had none, a shared vault's
 * would be used in silence. `roster` is needed if the run acts as someone.
 */
export async function vaultsFor(
  api: AgentsApi,
  { actingAs }: Run,
  shared: string[],
  roster: Roster | undefined,
): Promise<string[]> {
  if (!actingAs) return shared;
  const credentials = await credentialsIn(api, actingAs.vault);
  const lacking = actingAs.servers.find((server) => {
    const wanted = roster && serverUrl(roster, server);
    return !wanted || !credentials.some(({ url }) => isSameServer(url, wanted));
  });
  if (lacking) throw new OperatorError("not_connected", lackingAtStart(lacking));
  return [actingAs.vault, ...shared];
}
