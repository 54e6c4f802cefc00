import { z } from "zod";
import { refuse } from "../errors.js";
import type { Json } from "../wire.js";
import { personToWire } from "../wire.js";
import { APP, type Person, TEAM } from "../world.js";
import { gridMethods, isAboutHome } from "./grid.js";
import { flag, type Method, method, optionalText, pageOf, paging } from "./method.js";

function userToWire(person: Person, organisation: string | undefined): Json {
  const inGrid = organisation && person.teamId === TEAM.id;
  return { ...personToWire(person), ...(inGrid && { enterprise_user: { enterprise_id: organisation } }) };
}

export const peopleMethods: Record<string, Method> = {
  ...gridMethods,

  "auth.test": method({ perMinute: 300 }, {}, (_, { world, settings: { organisation } }) => ({
    url: TEAM.url,
    team: TEAM.name,
    team_id: organisation ?? TEAM.id,
    enterprise_id: organisation,
    user: world.bot.name,
    user_id: APP.userId,
    bot_id: APP.botId,
    is_enterprise_install: Boolean(organisation),
  })),

  "users.info": method(
    { perMinute: 100, scope: "users:read" },
    { user: z.string() },
    ({ user }, { world, settings: { organisation } }) => {
      const person = world.people.get(user) ?? refuse("user_not_found");
      return { user: userToWire(person, organisation) };
    },
  ),

  "users.list": method(
    { perMinute: 20, scope: "users:read" },
    { ...paging, team_id: optionalText },
    (args, context) => {
      const isHome = isAboutHome(context, args.team_id);
      const ours = [...context.world.people.values()].filter(({ teamId }) => isHome && teamId === TEAM.id);
      const { page, response_metadata } = pageOf(ours, ({ id }) => id, args, context);
      return {
        members: page.map((each) => userToWire(each, context.settings.organisation)),
        response_metadata,
      };
    },
  ),

  "usergroups.list": method(
    { perMinute: 20, scope: "usergroups:read" },
    { include_users: flag, team_id: optionalText },
    (args, context) => ({
      usergroups: (isAboutHome(context, args.team_id) ? [...context.world.groups.values()] : []).map(
        ({ id, handle, members }) => ({
          id,
          handle,
          name: handle,
          team_id: TEAM.id,
          date_delete: 0,
          user_count: members.size,
          users: args.include_users ? [...members] : undefined,
        }),
      ),
    }),
  ),

  "usergroups.users.list": method(
    { perMinute: 20, scope: "usergroups:read" },
    { usergroup: z.string(), team_id: optionalText },
    (args, context) => {
      const group = isAboutHome(context, args.team_id) ? context.world.groups.get(args.usergroup) : undefined;
      return { users: [...(group ?? refuse("no_such_subteam")).members] };
    },
  ),
};
