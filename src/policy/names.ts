/** Which rules name a call's tool, server and caller. */
import type { Rule } from "../config/schema.js";
import { AGENT_TOOLSET } from "../config/tools.js";
import { fitsInCase } from "./pattern.js";

export interface CallNames {
  tool: string;
  server?: string;
  /** The name of the agent that makes the call. */
  caller: string;
}

/** Ignores case, so that a rule for `Bash` is not silently idle. */
export function fits(pattern: string, name: string): boolean {
  return fitsInCase(pattern.toLowerCase(), name.toLowerCase());
}

/** By name alone, whatever the input. */
export function matches(rule: Rule, { tool, server, caller }: CallNames): boolean {
  if (!fits(rule.tool, tool) || (rule.agent !== undefined && !fits(rule.agent, caller))) return false;
  if (rule.server !== undefined) return server !== undefined && fits(rule.server, server);
  // Otherwise any MCP server could have a tool allowed by calling it `read`.
  return server === undefined || !(rule.allow && AGENT_TOOLSET.includes(rule.tool.toLowerCase()));
}
