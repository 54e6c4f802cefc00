import type { Roster } from "../../agents/roster.js";
import { credentialsIn, unusableServers } from "../../agents/vaults.js";
import { isStillTheirs } from "../../operations/accounts/acting-as.js";
import { connectWords } from "../../policy/connections.js";
import type { Run } from "../../run/run.js";
import { OperatorError } from "../../support/errors.js";
import { lackingAtStart } from "../../view/connections.js";
import type { Owner } from "../runtime/context.js";

/**
 * The first vault with a credential for a server wins, so the person's goes first. If it had none, a shared vault's
 * would be used in silence. `roster` is needed if the run acts as someone.
 */
export async function vaultsFor(
  owner: Owner,
  { actingAs, agent }: Run,
  shared: string[],
  roster: Roster | undefined,
): Promise<string[]> {
  if (!actingAs) return shared;
  const { agents, config, env } = owner;
  const { vault, servers } = actingAs;
  const [server] =
    roster && (await isStillTheirs(owner, actingAs))
      ? await unusableServers(agents, roster, await credentialsIn(agents, vault), servers)
      : servers;
  if (!server) return [vault, ...shared];
  const words = env.publicUrl ? connectWords(config, { server, agent }) : undefined;
  throw new OperatorError("not_connected", lackingAtStart(server, words));
}
