import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { expect, it } from "vitest";

const PURE = ["session", "run", "policy", "view"];
const SERVICES = ["support", "config", ...PURE, "store", "pacing", "agents", "slack"];

/** The other folders of `src/` that each one may import. */
const MAY_IMPORT: Record<string, string[]> = {
  support: [],
  session: [],
  run: ["session"],
  config: ["support"],
  policy: ["session", "run", "config"],
  view: ["session", "run"],
  store: ["support", "session", "run"],
  pacing: ["support", "run", "store"],
  agents: ["support", "session", "run", "config"],
  slack: ["support", "session", "run", "view", "store", "pacing"],
  operations: SERVICES,
  intake: [...SERVICES, "operations"],
  worker: [...SERVICES, "operations"],
  app: [...SERVICES, "operations", "intake", "worker"],
  cli: [...SERVICES, "operations", "app"],
  // It checks the product, so it shares no code with it.
  sandbox: [],
};
const MAY_IMPORT_SANDBOX = /^cli\/demo(\.ts$|\/)/;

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
  ["session/a.ts", 'import type { Run } from "../run/records.js";'],
  ["operations/a.ts", 'import type { Intake } from "../intake/context.js";'],
  ["utils/a.ts", ""],
])("catches %s with %j", (file, source) => {
  expect(violations(file, source)).toHaveLength(1);
});
