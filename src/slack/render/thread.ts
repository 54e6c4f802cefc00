import { createContext, runInContext } from "node:vm";
import type { TextFormat } from "../../run/delivery.js";
import type { Text } from "../../session/events.js";
import { type Rendering, renderText } from "../../view/text/render.js";

export interface RenderJob {
  source: Text;
  format?: TextFormat;
  budgetMs?: number;
}

const context = createContext();

/** What the pool's threads run. A script's timeout counts no time in the queue, and leaves the thread alive. */
export default function render({ source, format, budgetMs }: RenderJob): Rendering {
  return renderText(source, format, (work) =>
    runInContext("work()", Object.assign(context, { work }), { timeout: budgetMs }),
  );
}
