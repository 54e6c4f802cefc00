import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { expect, it } from "vitest";

/** The other folders of `src/` that each one may import. */
const MAY_IMPORT: Record<string, string[]> = {
  support: [],
  run: [],
  config: ["support"],
  policy: ["run", "config"],
  view: ["run"],
  store: ["support", "run"],
  agents: ["support", "run", "config"],
  slack: ["support", "run", "view", "store"],
  intake: ["support", "run", "config", "policy", "view", "store", "agents", "slack"],
  worker: ["support", "run", "config", "policy", "view", "store", "agents", "slack"],
  cli: ["support", "run", "config", "policy", "view", "store", "agents", "slack", "intake", "worker"],
  // It checks the product, so it shares no code with it.
  sandbox: [],
};
const MAY_IMPORT_SANDBOX = /^cli\/demo(\.ts$|\/)/;

const PURE = ["run", "policy", "view"];
const BUILTINS_WITHOUT_IO = ["node:buffer", "node:crypto", "node:util"];

const IMPORT = /(?:^(?:import|export)\b[^;"=]*?\bfrom |^import |\bimport\()"([^"]+)"/gm;

function violations(file: string, source: string): string[] {
  const [folder = ""] = file.split("/");
  const allowed = MAY_IMPORT[folder];
  if (!allowed) return [`${file} is in no known folder`];

  const mayImport = (specifier: string) => {
    if (isBuiltin(specifier)) return !PURE.includes(folder) || BUILTINS_WITHOUT_IO.includes(specifier);
    if (!specifier.startsWith(".")) return true;
    const [target = ""] = posix.join(posix.dirname(file), specifier).split("/");
    return (
      target === folder || allowed.includes(target) || (target === "sandbox" && MAY_IMPORT_SANDBOX.test(file))
    );
  };
  return [...source.matchAll(IMPORT)].flatMap(([, specifier = ""]) =>
    mayImport(specifier) ? [] : [`${file} imports ${specifier}`],
  );
}

it("keeps every folder to what it may import", () => {
  const src = new URL("../src/", import.meta.url);
  const files = readdirSync(src, { recursive: true, encoding: "utf8" }).filter((file) =>
    /\.tsx?$/.test(file),
  );

  expect(files).toContain("view/text/limits.ts");
  expect(files.flatMap((file) => violations(file, readFileSync(new URL(file, src), "utf8")))).toEqual([]);
});

it.each([
  ["view/text/a.ts", 'import type {\n  Run,\n} from "../../store/runs.js";'],
  ["worker/a.ts", 'export * from "../intake/a.js";'],
  ["policy/a.ts", 'import "../support/log.js";'],
  ["run/a.ts", 'import { readFile } from "node:fs/promises";'],
  ["sandbox/a.ts", 'import { fold } from "../run/fold.js";'],
  ["cli/start.ts", 'const sandbox = await import("../sandbox/team.js");'],
  ["store/a.ts", 'import { setup } from "../../test/setup.js";'],
  ["utils/a.ts", ""],
])("catches %s with %j", (file, source) => {
  expect(violations(file, source)).toHaveLength(1);
});
