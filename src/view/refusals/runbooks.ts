import { code, codeList } from "../blocks.js";
import { mention } from "../words.js";
import { reason } from "./refusals.js";

export const RUNBOOK = {
  unknown: (asked: string, known: string[]) =>
    reason(
      "unknown_runbook",
      `There is no runbook ${code(asked)} here. ${known.length > 0 ? `Choose from ${codeList(known)}.` : "This channel has none."}`,
    ),
  unknownParams: (runbook: string, names: string[], known: string[]) =>
    reason(
      "bad_params",
      `The runbook ${code(runbook)} has no parameter ${codeList(names)}. It takes ${codeList(known) || "none"}.`,
    ),
  missingParams: (runbook: string, names: string[]) =>
    reason(
      "bad_params",
      `The runbook ${code(runbook)} needs a value for ${codeList(names)}, as in ${code(`${names[0]}=…`)}.`,
    ),
  badChoice: (name: string, value: string, choices: string[]) =>
    reason("bad_params", `${code(name)} cannot be ${code(value)}. Choose from ${codeList(choices)}.`),
  authorMayNot: (runbook: string, by: string, agent: string) =>
    reason(
      "owner_not_starter",
      `The runbook ${code(runbook)} was written by ${mention(by)}, who may not start ${code(agent)}. An owner who may must save it again.`,
    ),
  notYourWords: (runbook: string, by: string, agent: string) =>
    reason(
      "owner_not_starter",
      `${code(agent)} would act as you, so it takes only your words, and the runbook ${code(runbook)} was written by ${mention(by)}. Give it a prompt of your own.`,
    ),
  strayText: (text: string) =>
    reason(
      "bad_params",
      `A runbook takes only its parameters, and ${code(text)} is not one. Put a value with spaces in quotes, as in \`reason="bad deploy"\`.`,
    ),
};
