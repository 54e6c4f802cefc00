import { type AgentsSandbox, ignoreInterrupted, type SessionDriver } from "../../agents/index.js";
import { ASK_HUMAN, BUILT_IN_TOOLS } from "./definitions.js";
import { playIncident } from "./incident.js";
import { playPostmortem } from "./postmortem.js";

type Tools = NonNullable<NonNullable<Parameters<AgentsSandbox["addAgent"]>[0]>["tools"]>;

interface DemoTeam {
  /** The coordinator, Lead. */
  agentId: string;
  environmentId: string;
}

const SCRIPTED_REPLY =
  "Your message reached the session. I am scripted, so I cannot act on it; a real agent would take it from here.";

const LEAD_TOOLS: Tools = [
  BUILT_IN_TOOLS,
  ASK_HUMAN,
  {
    type: "custom",
    name: "read_dashboard",
    description: "Have a person read a figure from a dashboard that the agents cannot reach.",
    input_schema: {
      type: "object",
      properties: { dashboard: { type: "string" }, panel: { type: "string" } },
      required: ["dashboard", "panel"],
    },
  },
];

async function play(lead: SessionDriver, paceMs: number): Promise<void> {
  let isPlaying = false;

  async function answerReplies(): Promise<void> {
    for (;;) {
      await lead.nextMessage();
      if (lead.interrupted) continue;
      if (!isPlaying && lead.hasOpenOutcome) void playStory();
      else lead.says(SCRIPTED_REPLY);
      if (!isPlaying) lead.endsTurn();
    }
  }

  async function playStory(): Promise<void> {
    isPlaying = true;
    const isRetry = lead.state.outcome_evaluations.length > 1;
    const story = lead.hasOpenOutcome ? playPostmortem(lead, paceMs, isRetry) : playIncident(lead, paceMs);
    await story.catch(ignoreInterrupted);
    isPlaying = false;
  }

  await Promise.all([playStory(), answerReplies()]);
}

/** Saves the demo's agents, and plays each of Lead's sessions with about `paceMs` between steps. */
export function installDemoTeam(agents: AgentsSandbox, { paceMs }: { paceMs: number }): DemoTeam {
  const members = [
    { name: "db-analyst", description: "Finds slow queries and locks." },
    { name: "log-reader", description: "Reads one service's logs." },
  ].map((member) => agents.addAgent({ ...member, model: "claude-sonnet-5-5", tools: [BUILT_IN_TOOLS] }));
  const lead = agents.addAgent({
    name: "Lead",
    description: "Leads an incident. Scripted for the demo.",
    tools: LEAD_TOOLS,
    multiagent: {
      type: "coordinator",
      agents: [...members.map(({ id }) => id), { type: "advisor", model: "claude-opus-5-6" }],
    },
  });
  agents.onSession((session) => session.state.agent.id === lead.id && play(session, paceMs));
  return { agentId: lead.id, environmentId: agents.addEnvironment({ name: "demo" }).id };
}
