import type { AgentCreateParams } from "@anthropic-ai/sdk/resources/beta/agents/agents";
import type { EnvironmentCreateParams } from "@anthropic-ai/sdk/resources/beta/environments/environments";

const MODEL = "claude-sonnet-5-6";

export const BUILT_IN_TOOLS = {
  type: "agent_toolset_20260401" as const,
  configs: (["bash", "edit", "write"] as const).map((name) => ({
    name,
    permission_policy: { type: "always_ask" as const },
  })),
};

/** The live demo's environment allows no host, so its web tools could only fail. */
const OFFLINE_TOOLS = {
  ...BUILT_IN_TOOLS,
  configs: [
    ...BUILT_IN_TOOLS.configs,
    ...(["web_fetch", "web_search"] as const).map((name) => ({ name, enabled: false })),
  ],
};

export const ASK_HUMAN = {
  type: "custom" as const,
  name: "ask_human",
  description: "Ask the people in the thread a question, optionally with choices.",
  input_schema: {
    type: "object" as const,
    properties: { question: { type: "string" }, choices: { type: "array", items: { type: "string" } } },
    required: ["question"],
  },
};

/** What `demo --live` creates for someone who has an API key and no agents yet. */
export const LIVE_TEAM = {
  environment: (): EnvironmentCreateParams => ({
    name: `switchboard-demo-${Date.now()}`,
    config: { type: "cloud", networking: { type: "limited", allow_package_managers: true } },
  }),
  reviewer: {
    name: "Reviewer",
    description: "Reads code for faults. Made by the Switchboard demo.",
    model: MODEL,
    system: "Review what you are given. Report the faults that matter, briefly.",
    tools: [OFFLINE_TOOLS],
  } satisfies AgentCreateParams,
  lead: (reviewer: string): AgentCreateParams => ({
    name: "Lead",
    description: "Takes a request and shares out the work. Made by the Switchboard demo.",
    model: MODEL,
    system:
      "You are talking with people in a Slack thread, so keep it short. Give independent parts to copies " +
      "of yourself, and have the Reviewer check code. Write what people should keep to /mnt/session/outputs/.",
    tools: [OFFLINE_TOOLS, ASK_HUMAN],
    multiagent: { type: "coordinator", agents: [reviewer, { type: "self" }] },
  }),
};
