import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { scenario } from "../../harness/scenario.js";
import { closeLiveRun } from "../deciding/support.js";
import { callsTo, finish, heardBy, type Scene, serve } from "./support.js";

const MB = 1024 * 1024;
const oneMb = { config: { limits: { file_mb: 1 } } };

/** What the app has shared in Slack, in order. */
const uploads = ({ slack }: Scene) =>
  slack
    .findMessages()
    .flatMap(({ files, threadTs }) =>
      files.map(({ name, content = [] }) => ({ name, threadTs, bytes: Buffer.from(content) })),
    );
const uploaded = (world: Scene) => uploads(world).map(({ name, bytes }) => `${name}: ${bytes}`);

scenario(
  "files are mounted and an image is also shown, but the bot token goes to no link outside Slack",
  async (world) => {
    const { agents, ana, expect } = world;
    const [dump, graph] = [randomBytes(300_000), randomBytes(2_000)];
    const thread = await ana.mention("what happened here?", {
      files: [
        { name: "core dump.bin", content: dump, mimetype: "application/octet-stream" },
        { name: "graph.png", content: graph, mimetype: "image/png" },
      ],
    });
    const session = await agents.nextSession();
    expect(session.mountedFiles.map(({ bytes }) => bytes.toString("hex"))).toEqual(
      [dump, graph].map((bytes) => bytes.toString("hex")),
    );
    const [first, second] = session.mountedFiles;
    expect(session.prompt).toContain(`- core dump.bin: ${first?.path}\n- graph.png: ${second?.path}`);
    expect(session.accepted("user.message")[0]?.content.filter(({ type }) => type !== "text")).toEqual([
      { type: "image", source: { type: "file", file_id: second?.path.split("/").at(-1) } },
    ]);

    // No words, a name that is already taken, and an image of a kind that the model does not read.
    await ana.say("", {
      thread,
      files: [{ name: "graph.png", content: "<svg/>", mimetype: "image/svg+xml" }],
    });
    const reply = await session.nextMessage();
    expect(String(session.mountedFiles[2]?.bytes)).toBe("<svg/>");
    expect(reply.text).toContain(`graph.png: ${session.mountedFiles[2]?.path}`);
    expect(reply.content.filter(({ type }) => type !== "text")).toEqual([]);

    const requests: unknown[] = [];
    const elsewhere = await serve(world, (request, response) => {
      requests.push(request.headers);
      response.end("remote");
    });
    const override = { url_private: `${elsewhere}/plan`, url_private_download: `${elsewhere}/plan` };
    await ana.say("read this", { thread, files: [{ name: "plan.doc", content: "x", override }] });
    expect((await session.nextMessage()).text).toContain(
      "plan.doc: not available, because it is not stored in Slack",
    );
    await world.slack.waitForMessage({
      text: "plan.doc was not passed on: it is not stored in Slack",
      thread,
    });
    expect(requests).toEqual([]);
  },
);

scenario("each file that cannot be carried is named, and the message still goes", oneMb, async (world) => {
  const { slack, agents, ana, expect } = world;
  const { session, card: thread } = await world.run();
  const is = (name: string) => ({
    when: (args: { file?: unknown }) => args.file === `F${String(names.indexOf(name) + 1).padStart(10, "0")}`,
    times: 99,
  });
  const names = ["big.log", "understated.log", "deleted.log", "locked.log", "flaky.log", "odd.log", "ok.log"];
  const tooBig = Buffer.alloc(MB + 1);
  const odd = { "big.log": { content: tooBig }, "understated.log": { content: tooBig, size: 10 } };
  slack.fail("files.info", { error: "file_deleted" }, is("deleted.log"));
  slack.fail("download", { error: "invalid_auth" }, is("locked.log"));
  slack.fail("download", "drop", is("flaky.log"));
  agents.faults.next("files.upload", { status: 400, message: "unsupported file" });
  const files = names.map((name) => ({ name, content: name, ...odd[name as keyof typeof odd] }));
  await ana.say("compare these", { thread, files });

  const { text } = await session.nextMessage();
  const notice = await slack.waitForMessage({ text: "was not passed on", thread });
  const reasons = {
    "big.log": "larger than the limit of 1 MB",
    "understated.log": "larger than the limit of 1 MB",
    "deleted.log": "file_deleted",
    "locked.log": "files:read",
    "flaky.log": "kept failing",
    "odd.log": "unsupported file",
  };
  for (const [name, reason] of Object.entries(reasons)) {
    expect(notice.text).toMatch(new RegExp(`${name} was not passed on: .*${reason}`));
    expect(text).toMatch(new RegExp(`${name}: not available, because .*${reason}`));
  }
  expect(text).toContain("compare these");
  expect(notice.text).not.toContain("ok.log");
  expect(session.mountedFiles.map(({ bytes }) => String(bytes))).toEqual(["ok.log"]);
  const fetched = slack.calls.filter(({ method }) => method === "download");
  expect(fetched.filter(({ args }) => is("big.log").when(args))).toEqual([]);
});

scenario(
  "a file is mounted once and an output is shared once, masked, though each step breaks",
  async (world) => {
    const { slack, agents, ana, expect } = world;
    slack.fail("download", "500");
    agents.faults.next("resources.add", "drop");
    await ana.dm("", { files: [{ name: "app.log", content: "boom" }] });
    const session = await agents.nextSession();
    slack.fail("upload", "500");
    slack.fail("files.completeUploadExternal", "store-then-drop");
    session.writesOutput("notes.md", `token: ghp_${"a1".repeat(18)}`, { lagMs: 0 });
    await finish(world, session);

    expect(session.mountedFiles.map(({ bytes }) => String(bytes))).toEqual(["boom"]);
    expect(heardBy(session)).toEqual([expect.stringContaining(`app.log: ${session.mountedFiles[0]?.path}`)]);
    expect(uploaded(world)).toEqual(["notes.md: token: ⟨masked⟩"]);
    expect(slack.findMessages("notes.md holds what looks like a credential")).toHaveLength(1);
    expect(slack.findMessages(/not passed on|was not uploaded/)).toEqual([]);
  },
);

scenario("outputs that are listed late are uploaded once each, and no input is", async (world) => {
  const { agents, ana, expect } = world;
  const thread = await ana.mention("write it up", { files: [{ name: "input.csv", content: "a,b" }] });
  const session = await agents.nextSession();
  const chart = randomBytes(5_000);
  session.writesOutput("report.md", "# Cause", { lagMs: 0 });
  const looked = agents.faults.hold("files.list", "after");
  session.endsTurn();
  await looked.reached;
  session.writesOutput("chart.png", chart, { lagMs: 0 });
  looked.release();
  await finish(world);
  expect(uploads(world)).toEqual([
    { name: "report.md", threadTs: thread.ts, bytes: Buffer.from("# Cause") },
    { name: "chart.png", threadTs: thread.ts, bytes: chart },
  ]);
  expect(callsTo(world, "files.download")).toHaveLength(2);
  expect(world.slack.findMessages("input.csv")).toEqual([]);
});

scenario(
  "an output goes up again when it changes, and only then",
  { agents: { outputLagMs: 0 } },
  async (world) => {
    const { ana, expect } = world;
    const { session, card: thread } = await world.run();
    for (const name of ["new-id", "same-id", "rewritten", "untouched"]) session.writesOutput(name, "v1");
    await finish(world, session);
    const before = uploaded(world);
    expect(before).toHaveLength(4);

    await ana.say("revise them", { thread });
    await session.nextMessage();
    session.writesOutput("new-id", "v2");
    session.writesOutput("same-id", "v2", { keepId: true });
    session.writesOutput("rewritten", "v1");
    await finish(world, session);
    expect(uploaded(world).slice(4).sort()).toEqual(["new-id: v2", "same-id: v2"]);
    expect(uploads(world).every(({ threadTs }) => threadTs === thread.ts)).toBe(true);
  },
);

scenario("outputs wait for a key that is rejected for a while, and none waits for another", async (world) => {
  const { session } = await world.run();
  world.agents.faults.next("files.list", 401);
  world.agents.faults.next("files.list", 403);
  world.agents.faults.next("files.download", 403);
  // The newest is listed first, and so meets the fault.
  for (const name of ["older.md", "newer.md"]) session.writesOutput(name, "# Cause", { lagMs: 0 });
  await finish(world, session);
  world.expect(uploaded(world)).toEqual(["older.md: # Cause", "newer.md: # Cause"]);
  world.expect(world.slack.findMessages(/cannot fetch.*ANTHROPIC_API_KEY/)).toHaveLength(1);
});

const impatient = { ...oneMb, timing: { lingerMs: 0 } };

scenario(
  "an output that cannot be carried is named once, and the others still go",
  impatient,
  async (world) => {
    const { slack, expect } = world;
    const { session, card: thread } = await world.run();
    const when = ({ filename }: { filename?: unknown }) => filename === "tool.exe";
    slack.fail("files.getUploadURLExternal", { error: "file_type_not_allowed" }, { when, times: 9 });
    // The oldest is fetched last, once ok.txt has gone.
    const last = { when: () => uploaded(world).length > 0, times: 9 };
    world.agents.faults.next("files.download", { status: 403, message: "forbidden" }, last);
    const outputs = {
      "locked.txt": "x",
      "ok.txt": "fine",
      "heap.bin": Buffer.alloc(MB + 1),
      "empty.txt": "",
      "tool.exe": "MZ",
    };
    for (const [name, content] of Object.entries(outputs)) session.writesOutput(name, content, { lagMs: 0 });
    await finish(world, session);
    const said = slack.thread(thread).flatMap(({ text }) => text.match(/\S+ was not uploaded: [^.]+/g) ?? []);
    expect(said.sort()).toEqual([
      "empty.txt was not uploaded: it is empty",
      "heap.bin was not uploaded: it is larger than the limit of 1 MB",
      "locked.txt was not uploaded: Anthropic would not hand it over (forbidden)",
      "tool.exe was not uploaded: Slack refused it (file_type_not_allowed)",
    ]);
    expect(uploaded(world)).toEqual(["ok.txt: fine"]);
  },
);

scenario(
  "Close takes the buttons off a request, and still delivers a report that was just written",
  async (world) => {
    const { slack, ana, expect } = world;
    const { session, card: thread } = await world.run();
    session.asks("bash", { command: "rm old.log" });
    const request = await slack.waitForMessage({ button: "Allow", thread });
    session.writesOutput("report.md", "# Cause", { lagMs: 0 });
    await closeLiveRun(ana);
    await slack.waitForMessage("ana closed the run");
    await finish(world);
    expect(uploaded(world)).toEqual(["report.md: # Cause"]);
    expect(request.buttons).toEqual([]);
    expect(thread.text).toContain("Ended");
    expect(session.state.archived_at).toBeTruthy();
  },
);

// Not through the stand-ins, which keep every file in memory.
scenario("a large file passes through without being held in memory", { start: false }, async (world) => {
  const megabytes = 256;
  let receivedBytes = 0;
  const url = await serve(world, async (request, response) => {
    for await (const chunk of request) receivedBytes += chunk.length;
    Readable.from(Array(request.method === "GET" ? megabytes : 0).fill(Buffer.alloc(MB))).pipe(response);
  });
  const relay = fileURLToPath(new URL("relay.mjs", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [relay, url]);
  world.expect(receivedBytes).toBeGreaterThan(megabytes * MB);
  world.expect(Number.parseInt(stdout, 10)).toBeLessThan((megabytes * MB) / 2);
});
