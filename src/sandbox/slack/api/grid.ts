import { refuse } from "../errors.js";
import { TEAM } from "../world.js";
import { type Context, type Method, method, pageOf, paging } from "./method.js";

/** An organisation's other workspace, which has nothing in it. */
const ANNEX = { id: "T0ANNEX", name: "Annex" };

/** Whether a call is about the workspace that holds everything. Only an organisation's token has to say. */
export function isAboutHome({ settings }: Context, teamId: string | undefined): boolean {
  if (!settings.organisation) return true;
  if (!teamId) refuse("missing_argument");
  if (teamId !== TEAM.id && teamId !== ANNEX.id) refuse("team_access_not_granted");
  return teamId === TEAM.id;
}

export const gridMethods: Record<string, Method> = {
  "auth.teams.list": method({ perMinute: 20 }, paging, (args, context) => {
    const teams = [...(context.settings.organisation ? [ANNEX] : []), { id: TEAM.id, name: TEAM.name }];
    const { page, response_metadata } = pageOf(teams, ({ id }) => id, args, context);
    return { teams: page, response_metadata };
  }),
};
