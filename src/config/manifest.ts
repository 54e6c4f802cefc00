import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { packageFile } from "./files.js";

const manifestSchema = z.looseObject({
  features: z.looseObject({ slash_commands: z.array(z.looseObject({})) }),
  oauth_config: z.looseObject({ scopes: z.looseObject({ bot: z.array(z.string()) }) }),
  settings: z.looseObject({ interactivity: z.looseObject({}), event_subscriptions: z.looseObject({}) }),
});

/** The Slack app's manifest: for Socket Mode, or for HTTP mode given the URL at which Slack reaches us. */
export function appManifest(requestUrl?: string): z.output<typeof manifestSchema> {
  const manifest = manifestSchema.parse(parse(readFileSync(packageFile("manifest.yml"), "utf8")));
  if (requestUrl) {
    const { features, settings } = manifest;
    settings.socket_mode_enabled = false;
    settings.interactivity.request_url = requestUrl;
    settings.event_subscriptions.request_url = requestUrl;
    for (const command of features.slash_commands) command.url = requestUrl;
  }
  return manifest;
}
