import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { parse } from "yaml";
import type { AgentsSandbox } from "../../src/sandbox/agents/index.js";

/** Creates a folder's agents and environments in the sandbox, and writes the lock file, as `ant apply .` does. */
export function applyFolder(agents: AgentsSandbox, folder: string): void {
  const resources: Record<string, { kind: string; id: string; version?: string; hash: string }> = {};

  function applyAgent(path: string): string {
    const known = resources[`./${path}`];
    if (known) return known.id;
    const [, frontMatter = "", ...system] = readFileSync(join(folder, path), "utf8").split(/^---\n/m);
    const body = parse(frontMatter, (_key, value) =>
      typeof value === "string" && value.startsWith("./") ? applyAgent(posix.join("agents", value)) : value,
    );
    const { id, version } = agents.addAgent({ ...body, system: system.join("---\n").trim() });
    resources[`./${path}`] = { kind: "agent", id, version: String(version), hash: "0" };
    return id;
  }

  for (const name of readdirSync(join(folder, "agents"))) applyAgent(`agents/${name}`);
  for (const name of readdirSync(join(folder, "environments"))) {
    const { id } = agents.addEnvironment(parse(readFileSync(join(folder, "environments", name), "utf8")));
    resources[`./environments/${name}`] = { kind: "environment", id, hash: "0" };
  }
  writeFileSync(
    join(folder, "claude-lock.json"),
    JSON.stringify({ version: 1, origin: { base_url: agents.url }, resources }),
  );
}
