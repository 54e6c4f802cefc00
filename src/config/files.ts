import { readFileSync } from "node:fs";
import { SettingsError } from "./error.js";

/** A file's text without its byte order mark, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  const text = decode(path);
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
