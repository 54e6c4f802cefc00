import { z } from "zod";
import { refuse } from "../errors.js";
import { viewToWire } from "../wire.js";
import { type Method, method, optionalText } from "./method.js";

const tier = { perMinute: 100 };
const view = z.unknown();

export const viewMethods: Record<string, Method> = {
  "views.open": method(tier, { trigger_id: z.string(), view }, (args, { views }) => ({
    view: viewToWire(views.open(args.trigger_id, args.view)),
  })),

  "views.push": method(tier, { trigger_id: z.string(), view }, (args, { views }) => ({
    view: viewToWire(views.push(args.trigger_id, args.view)),
  })),

  "views.update": method(
    tier,
    { view_id: optionalText, external_id: optionalText, hash: optionalText, view },
    (args, { views }) => {
      const wanted = args.view_id ?? args.external_id ?? refuse("invalid_arguments", "name a view");
      const found = views.find(
        ({ id, definition }) => (args.view_id ? id : definition.external_id) === wanted,
      );
      return { view: viewToWire(views.update(found ?? refuse("not_found"), args.view, args.hash)) };
    },
  ),

  "views.publish": method(
    tier,
    { user_id: z.string(), hash: optionalText, view },
    (args, { views, world }) => {
      if (!world.people.has(args.user_id)) refuse("invalid_arguments", "no such user");
      return { view: viewToWire(views.publish(args.user_id, args.view, args.hash)) };
    },
  ),
};
