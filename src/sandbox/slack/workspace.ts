import type { Changes } from "./changes.js";
import type { Files } from "./files.js";
import type { Messages } from "./messages.js";
import type { Responses } from "./responses.js";
import type { Settings } from "./settings.js";
import type { Timeline } from "./timeline.js";
import type { Delivery } from "./transport/delivery.js";
import type { Views } from "./views.js";
import type { World } from "./world.js";

/** Everything that the Web API and the people act upon. */
export interface Workspace {
  origin: string;
  settings: Settings;
  changes: Changes;
  world: World;
  messages: Messages;
  timeline: Timeline;
  views: Views;
  files: Files;
  responses: Responses;
  delivery: Delivery;
}
