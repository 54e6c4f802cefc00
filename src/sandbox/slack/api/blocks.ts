import { z } from "zod";
import { validateBlocks, validateView } from "../content/validate.js";
import { refuse, SlackError } from "../errors.js";
import { type Method, method } from "./method.js";

const shape = {
  blocks: z.unknown().optional(),
  message: z.object({ blocks: z.unknown().optional() }).optional(),
  view: z.looseObject({ type: z.unknown().optional() }).optional(),
};

/** Applies the checks of the method that would show it, and words their refusal as this method does. */
function judge(code: string, check: () => unknown): void {
  try {
    check();
  } catch (error) {
    if (!(error instanceof SlackError)) throw error;
    const errors = (error.details.length > 0 ? error.details : [error.code]).map((detail) => {
      const [, message = detail, pointer = "/"] = /^(.*) \[json-pointer:(.*)\]$/s.exec(detail) ?? [];
      return { code: "failed_constraint", message, pointer };
    });
    throw new SlackError(code, [], { errors });
  }
}

export const blockMethods: Record<string, Method> = {
  "blocks.validate": method({ perMinute: 50 }, shape, ({ blocks, message, view }) => {
    if ([blocks, message, view].filter((given) => given !== undefined).length !== 1) {
      refuse("invalid_arguments", "must provide exactly one of `blocks`, `view`, or `message`");
    }
    if (view) judge("invalid_view", () => validateView(view, view.type === "home" ? "home" : "modal"));
    else if (message) judge("invalid_message", () => validateBlocks(message.blocks ?? []));
    else judge("invalid_blocks", () => validateBlocks(blocks));
    return {};
  }),
};
