import { code } from "../blocks.js";

export function agentGoneLine(agent: string): string {
  return `The agent ${code(agent)} is no longer in the config, so its rules are unknown and nothing can be allowed or answered. Deny this, stop the run, or ask the operator to put the agent back.`;
}
