import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { loadConfigInForce } from "../../src/app/config-in-force.js";
import { readConfig } from "../../src/app/config-reading.js";
import { loadSettings } from "../../src/config/settings.js";
import { folderWith } from "../config/folder.js";

const env = {
  SLACK_BOT_TOKEN: "xoxb-1",
  SLACK_APP_TOKEN: "xapp-1",
  ANTHROPIC_API_KEY: "key",
  SWITCHBOARD_AGENT_ID: "agent_1",
  SWITCHBOARD_ENVIRONMENT_ID: "env_1",
};
const RULES = "defaults: { rules: [{ tool: bash }] }\n";

function watch(cwd, read = async (request) => readConfig(request)) {
  const inForce = loadConfigInForce({ cwd, env }, read);
  const look = async () => (await inForce.rereadIfSettled())?.kind;
  return {
    inForce,
    look,
    config: () => inForce.settings().config,
    save: (name, text) => writeFileSync(join(cwd, name), text),
    /** What each of the next three looks comes to, less those that find nothing to do. */
    looks: async () => [await look(), await look(), await look()].filter(Boolean),
  };
}

test("a file is not read while it is still being written", async () => {
  const { look, looks, save, config } = watch(folderWith({ "switchboard.yml": RULES }));
  expect(await looks()).toEqual([]);
  save("switchboard.yml", "admins: [U0ANA]\n");
  expect(await look()).toBeUndefined();
  save("switchboard.yml", `admins: [U0ANA]\n${RULES}`);
  expect([await look(), await look(), await look()]).toEqual([undefined, "reloaded", undefined]);
  expect(config()).toMatchObject({ admins: ["U0ANA"], defaults: { rules: { length: 1 } } });
});

test("a file that is broken, emptied or removed is refused once, and taken up when it is mended", async () => {
  const cwd = folderWith({ "switchboard.yml": RULES });
  const { looks, save, config, inForce } = watch(cwd);
  const faults = [
    () => save("switchboard.yml", "defaults: ["),
    () => save("switchboard.yml", "\n"),
    () => rmSync(join(cwd, "switchboard.yml")),
  ];
  for (const [index, fault] of faults.entries()) {
    fault();
    expect(await looks()).toEqual(["refused"]);
    expect(config().defaults.rules).toHaveLength(1);
    save("switchboard.yml", `${RULES}admins: [U0ADMIN${index}]`);
    expect(await looks()).toEqual(["reloaded"]);
  }
  save("switchboard.yml", "");
  expect((await inForce.reread()).kind).toBe("reloaded");
});

test("the files that the config rests on count too, even those that do not exist yet", async () => {
  const { looks, save, config } = watch(folderWith());
  save("switchboard.yml", "rubrics: { triage: triage.md }");
  expect(await looks()).toEqual(["refused"]);
  save("triage.md", "Name the cause.");
  expect(await looks()).toEqual(["reloaded"]);

  const tool_backends = { ship: { url: "https://ship.invalid", secret_env: "SHIP_SECRET" } };
  const lead = { id: "agents/lead.md", environment: "env_1", tool_backends };
  save("switchboard.yml", JSON.stringify({ agents: { lead } }));
  expect(await looks()).toEqual(["refused"]);
  save("claude-lock.json", '{"resources":{"./agents/lead.md":{"kind":"agent","id":"agent_9"}}}');
  expect(await looks()).toEqual(["refused"]);
  save(".env", "SHIP_SECRET=a secret for the backend");
  expect(await looks()).toEqual(["reloaded"]);
  expect(config().agents.lead.id).toBe("agent_9");
});

test("a ConfigMap is followed, although the kubelet only moves a link", async () => {
  const cwd = folderWith();
  function project(version, text) {
    mkdirSync(join(cwd, version));
    writeFileSync(join(cwd, version, "switchboard.yml"), text);
    symlinkSync(version, join(cwd, "..data_tmp"));
    renameSync(join(cwd, "..data_tmp"), join(cwd, "..data"));
  }
  project("..first", "admins: [U0ANA]");
  symlinkSync("..data/switchboard.yml", join(cwd, "switchboard.yml"));
  const { looks, config } = watch(cwd);
  project("..second", "admins: [U0BOB]");
  expect(await looks()).toEqual(["reloaded"]);
  expect(config().admins).toEqual(["U0BOB"]);
});

test("the thread gives the same settings and the same problems as a start does", async () => {
  const cwd = folderWith();
  const inForce = loadConfigInForce({ cwd, env });
  writeFileSync(join(cwd, "switchboard.yml"), RULES);
  expect(await inForce.reread()).toMatchObject({ kind: "reloaded", needRestart: [] });
  const good = loadSettings({ cwd, env });
  expect(Object.isFrozen(inForce.settings().config.defaults.rules[0])).toBe(true);

  writeFileSync(join(cwd, "switchboard.yml"), "\nadmin: []");
  const { problems } = await inForce.reread();
  expect(problems).toEqual(["switchboard.yml:2: admin is not a setting. Did you mean admins?"]);
  expect(inForce.settings()).toStrictEqual(good);
});

test("a slow reading does not replace one that was asked for later", async () => {
  const slow = [];
  const { inForce, save, config } = watch(folderWith(), async (request) => {
    const reading = readConfig(request);
    if (slow.length === 0) await new Promise((resolve) => slow.push(resolve));
    return reading;
  });
  save("switchboard.yml", "admins: [U0ANA]");
  const first = inForce.reread();
  await setImmediate();
  save("switchboard.yml", "admins: [U0BOB]");
  const second = inForce.reread();
  await setImmediate();
  slow[0]();
  await Promise.all([first, second]);
  expect(config().admins).toEqual(["U0BOB"]);
});

test("a thread that fails keeps the config, and is reported once", async () => {
  const cwd = folderWith({ "switchboard.yml": RULES });
  const { looks, save, config } = watch(cwd, () => Promise.reject(new Error("out of memory")));
  save("switchboard.yml", "admins: [U0ANA]");
  expect([...(await looks()), ...(await looks())]).toEqual(["refused"]);
  expect(config().defaults.rules).toHaveLength(1);
});

test("a .env that no longer names the config does not drop its rules", async () => {
  const cwd = folderWith({ ".env": "SWITCHBOARD_CONFIG=prod.yml", "prod.yml": RULES });
  const { looks, save, config } = watch(cwd);
  save(".env", "");
  expect(await looks()).toEqual(["refused"]);
  expect(config().defaults.rules).toHaveLength(1);
});

test("a file whose writer goes on during the reading is left for a later look", async () => {
  const parts = ["admins: [U0BOB]\n"];
  const { looks, save, config } = watch(folderWith({ "switchboard.yml": RULES }), async (request) => {
    for (const part of parts.splice(0)) save("switchboard.yml", part);
    return readConfig(request);
  });
  save("switchboard.yml", `admins: [U0ANA]\n${RULES}`);
  expect(await looks()).toEqual([]);
  save("switchboard.yml", `admins: [U0BOB]\n${RULES}`);
  expect(await looks()).toEqual(["reloaded"]);
  expect(config()).toMatchObject({ admins: ["U0BOB"], defaults: { rules: { length: 1 } } });
});
