import { expect, test } from "vitest";
import { parseConfig } from "../../../src/config/settings.js";
import { askedFor } from "../../../src/policy/parts.js";
import { rulerFor } from "../../../src/policy/rules.js";
import { EXAMPLES } from "./examples.js";

const config = parseConfig(`
agents: { lead: { id: agent_1, environment: env_1, rules: [{ tool: bash, read_only: true, allow: true }] } }`);
const ruler = rulerFor(config, { agent: "lead", channel: "C1" });

function outcome(command: string) {
  const [piece] = askedFor(ruler({ tool: "bash", caller: "Lead", input: { command } }).parts).pieces;
  return piece ? `${command} # ${piece.kind === "command" && piece.misfit?.word}` : command;
}

test.each(Object.entries(EXAMPLES))("read_only rules on %s as its examples say", (_, examples) => {
  const lines = examples.trim().split(/\n\s*/);
  expect(lines.map((line) => outcome(line.replace(/ # .*/, "")))).toEqual(lines);
});
