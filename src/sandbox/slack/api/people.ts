import { z } from "zod";
import { refuse } from "../errors.js";
import { personToWire } from "../wire.js";
import { APP, TEAM } from "../world.js";
import { flag, type Method, method, pageOf, paging } from "./method.js";

export const peopleMethods: Record<string, Method> = {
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
      const inGrid = organisation && person.teamId === TEAM.id;
      return {
        user: {
          ...personToWire(person),
          ...(inGrid && { enterprise_user: { enterprise_id: organisation } }),
        },
      };
    },
  ),

  "users.list": method({ perMinute: 20, scope: "users:read" }, paging, (args, context) => {
    const ours = [...context.world.people.values()].filter(({ teamId }) => teamId === TEAM.id);
    const { page, response_metadata } = pageOf(ours, ({ id }) => id, args, context);
    return { members: page.map(personToWire), response_metadata };
  }),

  "usergroups.list": method(
    { perMinute: 20, scope: "usergroups:read" },
    { include_users: flag },
    (args, { world }) => ({
      usergroups: [...world.groups.values()].map(({ id, handle, members }) => ({
        id,
        handle,
        name: handle,
        team_id: TEAM.id,
        date_delete: 0,
        user_count: members.size,
        users: args.include_users ? [...members] : undefined,
      })),
    }),
  ),

  "usergroups.users.list": method(
    { perMinute: 20, scope: "usergroups:read" },
    { usergroup: z.string() },
    ({ usergroup }, { world }) => ({
      users: [...(world.groups.get(usergroup) ?? refuse("no_such_subteam")).members],
    }),
  ),
};
