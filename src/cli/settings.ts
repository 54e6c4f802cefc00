import { loadSettings, type Need, type Settings } from "../config/settings.js";

/** A server goes on under its last good config, so a mistake in the file must not keep anyone from watching or stopping it. */
export function settingsDespiteConfig(needs: Need[], effect = "This command does not need it."): Settings {
  return loadSettings({
    cwd: process.cwd(),
    env: process.env,
    needs,
    onBadConfig: (file) =>
      console.error(`${file} cannot be used; \`switchboard doctor\` says why. ${effect}`),
  });
}
