import { text as readText } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { BUILTIN_TOOLS, type BuiltinName, builtinNames } from "../../config/builtin-tools.js";
import type { AgentConfig, Config } from "../../config/schema.js";
import { type CallRecord, isOpen, withDecision } from "../../run/calls/call.js";
import { type Change, mergeChanges, type Snapshot } from "../../run/change.js";
import { pendingStop } from "../../run/controls/stopping.js";
import { type Run, sessionOf } from "../../run/run.js";
import type { SharedMs } from "../../run/time.js";
import { withDeadline } from "../../support/async.js";
import { TransferError } from "../../support/errors.js";
import { limited, MB } from "../../support/spool.js";
import type { Loop, Owner, Pass } from "../runtime/context.js";
import type { SessionReader } from "../session/reader.js";
import type { ToolAnswer, ToolHandler, ToolHandlers, ToolReply } from "../tools.js";

const REPLY_BYTES = MB;
const ERROR_CHARS = 2_000;

type Service = AgentConfig["tool_backends"][string];

/** What answers a custom tool, if no person does: a service of the operator's, or the built-in tool of that name. */
export function backendOf(config: Config, run: Run, tool: string): Service | BuiltinName | undefined {
  const { tool_backends = {}, builtin_tools = [] } = config.agents[run.agent] ?? {};
  if (Object.hasOwn(tool_backends, tool)) return tool_backends[tool];
  // Its wakes and its alert's updates have no other way in, whatever the config lists by now.
  if (tool === "read_updates" && run.canWait) return tool;
  return tool === "ask_human" ? undefined : builtinNames(builtin_tools).find((name) => name === tool);
}

/** Answers the custom tools that have a backend. The reply is stored as a decision, and sent like any other. */
export function backendsLoop(owner: Owner, reader: SessionReader, handlers: ToolHandlers): Loop {
  const { cache, loops, signal } = owner;

  async function post(
    { secrets }: Pass,
    backend: Service,
    record: CallRecord,
    body: string,
  ): Promise<ToolReply> {
    const now = new Date();
    const secret = secrets[backend.secret_env] ?? "";
    const webhook = secret.startsWith("whsec_")
      ? new Webhook(secret)
      : new Webhook(Buffer.from(secret), { format: "raw" });
    const response = await owner.fetch(backend.url, {
      method: "POST",
      body,
      headers: {
        "content-type": "application/json",
        // After a crash the same call comes again, and this id is how a backend knows.
        "webhook-id": record.call,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        "webhook-signature": webhook.sign(record.call, now, body),
      },
      redirect: "manual",
      signal: withDeadline(signal, backend.timeout_ms),
    });
    const text = await readText(limited(response, REPLY_BYTES));
    if (response.ok) return { result: "answer", text };
    return {
      result: "error",
      text: `The tool's backend answered ${response.status}. ${text.slice(0, ERROR_CHARS)}`.trim(),
    };
  }

  async function callBuiltin(
    pass: Pass,
    name: BuiltinName,
    input: unknown,
    record: CallRecord,
  ): Promise<ToolAnswer> {
    const { data, error } = BUILTIN_TOOLS[name].input.safeParse(input);
    if (error) return { result: "error", text: `The input is not valid.\n${z.prettifyError(error)}` };
    const handler = handlers[name] as ToolHandler<typeof data>;
    return handler(pass, data, record);
  }

  async function call(pass: Pass, record: CallRecord): Promise<ToolAnswer> {
    const { run } = cache.snapshot;
    const backend = backendOf(pass.config, run, record.tool);
    if (!backend) return { result: "error", text: "This tool no longer has a backend." };
    const input = (await owner.store.input(run.id, record.call)) ?? {};
    if (typeof backend === "string") return callBuiltin(pass, backend, input, record);
    const { id, channel, requester } = run;
    const body = JSON.stringify({
      tool: record.tool,
      input,
      agent: record.caller,
      run: id,
      session: sessionOf(run),
      channel,
      requester,
    });
    await owner.lease.check();
    return post(pass, backend, record, body).catch((err): ToolReply => {
      if (signal.aborted) throw err;
      owner.log.warn({ err, tool: record.tool }, "tool backend failed");
      if (err instanceof TransferError)
        return { result: "error", text: `The tool's reply was dropped: ${err.message}.` };
      const how =
        err.name === "TimeoutError"
          ? `did not answer within ${backend.timeout_ms} ms`
          : "could not be reached";
      return { result: "error", text: `The tool's backend ${how}.` };
    });
  }

  /** The reply is kept across retries, so that a failure to store it does not call the backend again. */
  function answer(record: CallRecord): void {
    let reply: ToolAnswer | undefined;
    loops.spawn(async () => {
      if (cache.record(record.id)?.stage.kind === "open") reply ??= await call(owner.inForce(), record);
      await cache.change((snapshot) => reply && recorded(snapshot, record.id, reply, owner.sharedNow()));
    }, record.id);
  }

  return async () => {
    if (!reader.ready) return undefined;
    for (const record of cache.snapshot.calls.values())
      if (record.silent && isOpen(record) && !pendingStop(cache.snapshot, record.thread)) answer(record);
    return undefined;
  };
}

function recorded(snapshot: Snapshot, id: string, answer: ToolAnswer, at: SharedMs): Change | undefined {
  const record = snapshot.calls.get(id);
  if (!record || !isOpen(record)) return undefined;
  const { change = {}, ...reply } = typeof answer === "function" ? answer(snapshot) : answer;
  const decided = withDecision(record, { ...reply, via: "backend", by: [], at });
  return mergeChanges([change, { calls: [decided] }]);
}
