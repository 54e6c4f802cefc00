import { readFileSync, statSync } from "node:fs";
import { SettingsError } from "./error.js";

/** The version of each file that was looked at, by its path. */
export type FileVersions = Map<string, string>;

let noting: FileVersions | undefined;

/** Notes every file that `load` reads or looks for, even if it throws. */
export function notingFiles<Value>(versions: FileVersions, load: () => Value): Value {
  noting = versions;
  try {
    return load();
  } finally {
    noting = undefined;
  }
}

/** It follows links, since Kubernetes changes a mounted file by pointing a link elsewhere. */
export function versionOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch (error) {
    return String(error);
  }
}

export function noteFile(path: string): string {
  if (noting && !noting.has(path)) noting.set(path, versionOf(path));
  return path;
}

/** A file's text without its byte order mark, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  const text = decode(noteFile(path));
  if (text?.includes("\0")) {
    throw new SettingsError([
      `${path} is not UTF-8 text. It may be UTF-16, which PowerShell's > and Notepad's "Unicode" write. Save it as UTF-8.`,
    ]);
  }
  return text;
}

function decode(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return undefined;
    throw new SettingsError([`${path} cannot be read: ${message}`]);
  }
}

/** A file that ships with the package, which is two folders up from here in `src` and in `dist` alike. */
export function packageFile(path: string): URL {
  return new URL(`../../${path}`, import.meta.url);
}

export function packageInfo(): { description: string; version: string } {
  return JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
}
