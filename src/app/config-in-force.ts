import { once } from "node:events";
import { extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Worker } from "node:worker_threads";
import { digestOf } from "../config/digest.js";
import { type FileVersions, versionOf } from "../config/files.js";
import { type Settings, SettingsError, type SettingsSource } from "../config/settings.js";
import type { ReloadResult } from "../store/processes.js";
import { createMutex } from "../support/async.js";
import { type Loaded, type Reading, type ReadRequest, readConfig } from "./config-reading.js";

const THREAD = new URL(`config-thread${extname(import.meta.url)}`, import.meta.url);

/** Readings that overlap take turns, so an earlier one never replaces a later one. */
export interface ConfigInForce {
  /** Frozen. A reload puts another in its place, and changes none that was handed out. */
  settings(): Settings;
  /** Reads the files again. If anything in them is wrong, nothing changes. */
  reread(): Promise<ReloadResult>;
  /** The same, if a file has changed since it was read, but not since the last call, so that its writer seems done. */
  rereadIfSettled(): Promise<ReloadResult | undefined>;
}

/** Parsing and checking a large file would stop the event loop for half a second. */
async function readInThread({ source, ...guards }: ReadRequest): Promise<Reading> {
  const workerData: ReadRequest = { ...guards, source: { ...source, env: { ...source.env } } };
  const [reading] = await once(new Worker(THREAD, { workerData }), "message");
  return reading;
}

export function loadConfigInForce(source: SettingsSource, readAgain = readInThread): ConfigInForce {
  const first = readConfig({ source });
  if ("problems" in first) throw new SettingsError(first.problems);
  const { env } = first.settings;
  const atStart = first.variables;
  const oneAtATime = createMutex();
  let settings = frozen(first.settings);
  let { digest, hasFile, hasText, versions } = first;
  let lastLook: FileVersions | undefined;

  const versionsNow = (): FileVersions =>
    new Map([...versions.keys()].map((path) => [path, versionOf(path)]));

  function variablesChanged({ settings: next, variables }: Loaded): string[] {
    if (isDeepStrictEqual(next.env, env)) return [];
    const names = Object.keys({ ...atStart, ...variables }).filter(
      (name) => atStart[name] !== variables[name] && !(name in next.secrets),
    );
    // It is the only one that can also come from the lock file.
    return names.length > 0 ? names : ["ANTHROPIC_WORKSPACE_ID"];
  }

  function read(mustHaveText: boolean): Promise<Reading> {
    const before = versionsNow();
    return readAgain({ source, mustExist: hasFile, mustHaveText }).catch((error) => ({
      versions: before,
      problems: [`The config could not be read: ${error}`],
    }));
  }

  function apply(next: Reading): ReloadResult {
    versions = next.versions;
    if ("problems" in next)
      return { kind: "refused", config: digest, problems: next.problems, needRestart: [] };
    const isSame = next.digest === digest && isDeepStrictEqual(next.settings.secrets, settings.secrets);
    if (!isSame) settings = frozen({ ...next.settings, env });
    ({ digest, hasFile, hasText } = next);
    const kind = isSame ? "unchanged" : "reloaded";
    return { kind, config: digest, problems: [], needRestart: variablesChanged(next) };
  }

  return {
    settings: () => settings,
    reread: () => oneAtATime(() => read(false).then(apply)),
    rereadIfSettled: () =>
      oneAtATime(async () => {
        const before = lastLook;
        lastLook = versionsNow();
        if (!isDeepStrictEqual(lastLook, before) || isDeepStrictEqual(lastLook, versions)) return undefined;
        // A shell's `>` empties the file long before a slow command fills it.
        const next = await read(hasText);
        // If its writer went on while the thread started, this may be half a file.
        return isDeepStrictEqual(versionsNow(), lastLook) ? apply(next) : undefined;
      }),
  };
}

/** Settings that have no files behind them, as the demo's. */
export function fixedConfig(settings: Settings): ConfigInForce {
  const config = digestOf(settings.config);
  return {
    settings: () => frozen(settings),
    reread: async () => ({ kind: "unchanged", config, problems: [], needRestart: [] }),
    rereadIfSettled: async () => undefined,
  };
}

function frozen<Value>(value: Value): Value {
  if (typeof value === "object" && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}
