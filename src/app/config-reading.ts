import { resolve } from "node:path";
import { digestOf } from "../config/digest.js";
import { type FileVersions, notingFiles, readText } from "../config/files.js";
import {
  configFile,
  loadSettings,
  readVariables,
  type Settings,
  SettingsError,
  type SettingsSource,
} from "../config/settings.js";

export interface ReadRequest {
  source: SettingsSource;
  mustExist?: boolean;
  mustHaveText?: boolean;
}

export interface Loaded {
  settings: Settings;
  digest: string;
  variables: Record<string, string>;
  hasFile: boolean;
  hasText: boolean;
}

/** Plain data, so that it can come from another thread. */
export type Reading = { versions: FileVersions } & (Loaded | { problems: string[] });

export function readConfig(request: ReadRequest): Reading {
  const versions: FileVersions = new Map();
  try {
    return { versions, ...notingFiles(versions, () => load(request)) };
  } catch (error) {
    return { versions, problems: error instanceof SettingsError ? error.problems : [String(error)] };
  }
}

function load({ source, mustExist, mustHaveText }: ReadRequest): Loaded {
  const variables = readVariables(source);
  const path = resolve(source.cwd, configFile(variables));
  const text = readText(path);
  const [hasFile, hasText] = [text !== undefined, !!text?.trim()];
  // The file is optional, but going on without it would drop its rules in silence.
  if (mustExist && !hasFile) throw new SettingsError([`${path} no longer exists.`]);
  if (mustHaveText && !hasText)
    throw new SettingsError([`${path} is now empty. If you mean that, run \`switchboard reload\`.`]);
  const settings = loadSettings(source);
  return { settings, digest: digestOf(settings.config), variables, hasFile, hasText };
}
