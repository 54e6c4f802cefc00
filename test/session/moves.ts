import type { SessionDriver } from "../../src/sandbox/agents/index.js";

type Subagent = ReturnType<SessionDriver["subagent"]>;
type Agent = SessionDriver | Subagent;

export interface Stage {
  session: SessionDriver;
  subagents: Subagent[];
  open: ReturnType<SessionDriver["asks"]>[];
}

/** What a model, or a person in the Console, can do next. The stand-in turns each into a legal run of events. */
export const MOVES: Record<string, (agent: Agent, stage: Stage) => unknown> = {
  say: (agent) => agent.says("Found it."),
  use: (agent) => agent.uses("read", { file_path: "a.log" }, "ok"),
  ask: (agent, { open }) => open.push(agent.asks("bash", { command: "ls" })),
  askIdleFirst: (agent, { open }) => open.push(agent.asks("bash", { command: "ls" }, { idle: "before" })),
  callCustom: (agent, { open }) => open.push(agent.callsCustom("owner_of")),
  allow: (_, { open }) => open.shift()?.answerInConsole("allow"),
  deny: (_, { open }) => open.shift()?.answerInConsole("deny"),
  close: (_, { open }) => open.pop()?.closeByServer(),
  struggle: (agent) => agent.fails("model_overloaded_error", "retrying"),
  spend: (agent) => agent.spends(7),
  endTurn: (agent) => agent.endsTurn(),
  delegate: (_, { session, subagents }) => subagents.push(session.subagent("helper")),
  report: (agent) => "reports" in agent && agent.reports("Found it."),
  consult: (_, { session }) => session.consults().advise("Look at the locks."),
  runWorkflow(_, { session }) {
    const workflow = session.workflow("Audit", { phases: ["Scan"] });
    workflow.phase("Scan");
    for (const scanner of [workflow.agent("scanner"), workflow.agent("scanner")]) scanner.reports("Clean.");
    workflow.ends();
  },
};
