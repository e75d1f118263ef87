// Drives `gcnemu dap` with Microsoft's test client. The argument is the gcnemu command.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

class Client extends DebugClient {
  constructor() {
    super("", "", "gcnemu");
    this.defaultTimeout = 60000;
    this.adapter = spawn(process.argv[2], ["dap"], { stdio: ["pipe", "pipe", "inherit"] });
    this.ended = new Promise((resolve) => this.adapter.on("exit", resolve));
    this.connect(this.adapter.stdout, this.adapter.stdin);
    this.printed = "";
    this.on("output", (event) => (this.printed += event.body.output));
  }

  async ask(command, args) {
    return (await this.send(command, args)).body;
  }

  /** Sends a request that moves the waves, and gives the top frame where they stop. */
  async move(command, args, reason) {
    const stopped = this.waitForEvent("stopped");
    await this.send(command, { threadId: this.thread, ...args });
    return this.arrive(stopped, reason);
  }

  async arrive(stopped, reason) {
    const { body } = await stopped;
    assert.equal(body.reason, reason);
    this.thread = body.threadId;
    this.frames = (await this.ask("stackTrace", { threadId: this.thread })).stackFrames;
    return this.frames[0];
  }

  async enter(program, args) {
    const stopped = this.waitForEvent("stopped");
    await Promise.all([this.configurationSequence(), this.launch({ program, args: args.split(" "), stopOnEntry: true })]);
    return this.arrive(stopped, "entry");
  }

  async value(expression, more) {
    return (await this.ask("evaluate", { expression, frameId: this.frames[0].id, ...more })).result;
  }

  async scope(name, frame = 0) {
    const { scopes } = await this.ask("scopes", { frameId: this.frames[frame].id });
    return scopes.find((scope) => scope.name === name);
  }

  async child(parent, name) {
    const { variables } = await this.ask("variables", { variablesReference: parent.variablesReference });
    return variables.find((variable) => variable.name === name);
  }

  async finish(status) {
    const [exited] = await Promise.all([
      this.waitForEvent("exited"),
      this.waitForEvent("terminated"),
      this.send("continue", { threadId: this.thread }),
    ]);
    assert.equal(exited.body.exitCode, status);
  }
}

const scenarios = {
  async source(client) {
    const program = path.resolve("calls.cl");
    const args = "-O0 --block 128 --arg i32:128 --arg i32=3".split(" ");
    await client.hitBreakpoint({ program, args }, { path: program, line: 17 });
    client.thread = 1;
    assert.equal((await client.ask("threads")).threads.length, 2);
    assert.equal((await client.move("stepIn", {}, "step")).line, 4);
    assert.deepEqual(client.frames.map((frame) => frame.name), ["twice [inlined]", "calls"]);
    const record = await client.child(await client.scope("Locals", 1), "record");
    assert.equal((await client.child(await client.child(record, "[9]"), "count")).value, "9");
    assert.equal((await client.move("stepOut", {}, "step")).line, 17);
    assert.equal((await client.move("next", {}, "step")).line, 18);
    assert.equal((await client.move("next", {}, "step")).line, 19);
    assert.equal(await client.value("tile[127]"), "254");
    assert.equal((await client.move("stepBack", {}, "step")).line, 18);
    await client.ask("setBreakpoints", { source: { path: program }, breakpoints: [] });
    await client.ask("setFunctionBreakpoints", { breakpoints: [{ name: "factorial", condition: "n == 1" }] });
    await client.move("continue", {}, "function breakpoint");
    assert.equal(client.frames.length, 4);
    await client.ask("setFunctionBreakpoints", { breakpoints: [] });
    await client.finish(0);
    assert.match(client.printed, /\[0\] 6 259 8 257/);
  },

  async registers(client) {
    const entry = await client.enter("exchange.s", "--grid 9 --block 128 --arg u32:1 --print 0");
    const memoryReference = entry.instructionPointerReference;
    const { instructions } = await client.ask("disassemble", { memoryReference, instructionOffset: -2, instructionCount: 20 });
    assert.equal(instructions.length, 20);
    assert.deepEqual([instructions[1].presentationHint, instructions[2].address], ["invalid", memoryReference]);
    const atomic = instructions.find((it) => it.symbol === "add");
    assert.match(atomic.instruction, /^global_atomic_add/);
    const around = await client.ask("disassemble", { memoryReference: atomic.address, instructionOffset: -11, instructionCount: 12 });
    assert.deepEqual(around.instructions, instructions.slice(2, 14));

    await client.move("next", { granularity: "instruction" }, "step");
    assert.match((await client.child(await client.scope("Counters"), "lgkmcnt")).value, /s_load_dwordx2/);
    await client.ask("setInstructionBreakpoints", { breakpoints: [{ instructionReference: atomic.address }] });
    assert.equal((await client.move("continue", {}, "instruction breakpoint")).line, 14);
    await client.ask("setInstructionBreakpoints", { breakpoints: [] });
    assert.equal(await client.value("$v3[1]"), "65");
    assert.equal(await client.value("$v3[1]", { format: { hex: true } }), "0x41");
    assert.equal(await client.value("$v3"), "[64, 65, 66]");
    assert.equal((await client.child(await client.scope("Scalars"), "exec")).value, "0x7");
    assert.equal((await client.child(await client.child(await client.scope("LDS"), "0x0040"), "[1]")).value, "17");
    const lds = await client.ask("readMemory", { memoryReference: "local#0", offset: 8, count: 4 });
    assert.equal(Buffer.from(lds.data, "base64").readUInt32LE(), 2);

    const v3 = await client.child(await client.scope("Vectors"), "v3");
    const { dataId } = await client.ask("dataBreakpointInfo", { variablesReference: v3.variablesReference, name: "[1]" });
    await client.ask("setDataBreakpoints", { breakpoints: [{ dataId }] });
    assert.equal((await client.move("reverseContinue", {}, "data breakpoint")).line, 8);
    assert.equal((await client.move("stepBack", { granularity: "instruction" }, "step")).line, 7);
    assert.equal((await client.move("continue", {}, "data breakpoint")).line, 9);
    await client.ask("setDataBreakpoints", { breakpoints: [] });

    const { variablesReference } = await client.child(await client.scope("Vectors"), "v3");
    assert.equal((await client.ask("setVariable", { variablesReference, name: "[1]", value: "1065" })).value, "1065");
    assert.equal((await client.ask("setExpression", { expression: "$v3[9],f32", value: "1.5" })).value, "1.5");
    assert.equal(await client.value("$v3[9]"), String(0x3fc00000));
    const out = await client.ask("readMemory", { memoryReference: "$s[4:5]", count: 100 });
    assert.equal(out.unreadableBytes, 96);
    await client.ask("writeMemory", { memoryReference: out.address, data: Buffer.from([1, 0, 0, 0]).toString("base64") });
    await client.move("evaluate", { expression: "workgroup 7", context: "repl" }, "goto");
    assert.equal(client.thread, 15);
    await assert.rejects(client.value("$v3 +"), /column/);
    await assert.rejects(client.ask("stackTrace", { threadId: 999 }), /no wave/);
    await assert.rejects(client.ask("variables", { variablesReference: 999 }), /another stop/);
    await client.finish(0);
    assert.match(client.printed, new RegExp(`\\[0\\] ${9 * (64 + 65 + 66) + 1000 + 1}`));
  },

  async fault(client) {
    await client.enter("stray.s", "--arg u32:60");
    assert.equal((await client.move("continue", {}, "exception")).line, 5);
    assert.equal((await client.ask("exceptionInfo", { threadId: 1 })).exceptionId, "out-of-bounds");
    assert.equal(await client.value("*(u32 *)$s[4:5]"), "0");
    await client.move("stepBack", {}, "step");
    assert.equal((await client.move("continue", {}, "exception")).line, 5);
    await client.finish(1);
  },

  async hiddenVariable(client) {
    const program = path.resolve("odd.cl");
    await client.hitBreakpoint({ program, args: "-O0 --arg i32:64" }, { path: program, line: 12 });
    client.frames = (await client.ask("stackTrace", { threadId: 1 })).stackFrames;
    const locals = await client.scope("Locals");
    assert.equal((await client.child(await client.child(locals, "v"), "[5]")).value, "10");
    assert.equal((await client.child(await client.child(locals, "v (outer 1)"), "[5]")).value, "7");
    const { variablesReference } = await client.scope("Counters");
    const { variables } = await client.ask("variables", { variablesReference, start: 1, count: 1 });
    assert.deepEqual([variables[0].name, variables[0].value], ["lgkmcnt", "0"]);
    await assert.rejects(client.value("quit", { context: "repl" }), /editor's own/);
  },

  async withoutDebugging(client) {
    const args = { program: "stray.s", args: "--arg u32:60", noDebug: true, stopOnEntry: true };
    const [exited] = await Promise.all([client.waitForEvent("exited"), client.configurationSequence(), client.launch(args)]);
    assert.equal(exited.body.exitCode, 1);
  },

  async pause(client) {
    fs.writeFileSync("spin.s", "again:\ns_add_u32 s9, s9, 1\ns_branch again\n");
    await client.enter("spin.s", "--grid 1");
    await client.ask("continue", { threadId: 1 });
    assert.equal((await client.ask("threads")).threads.length, 1);
    await new Promise((resolve) => setTimeout(resolve, 200));
    await client.move("pause", {}, "pause");
    assert.equal(await client.value("$s9 > 100"), "1");
    await client.ask("continue", { threadId: 1 });
    const breakpoints = [{ line: 3 }, { line: 90 }];
    const stopped = client.waitForEvent("stopped");
    const set = await client.ask("setBreakpoints", { source: { path: path.resolve("spin.s") }, breakpoints });
    assert.deepEqual(set.breakpoints.map((it) => it.verified), [true, false]);
    assert.equal((await client.arrive(stopped, "breakpoint")).line, 3);
  },

  async breakpointsBeforeLaunch(client) {
    await Promise.all([client.waitForEvent("initialized"), client.initializeRequest()]);
    await client.ask("setBreakpoints", { source: { path: path.resolve("stray.s") }, breakpoints: [{ line: 3 }] });
    await client.configurationDoneRequest();
    const changed = client.waitForEvent("breakpoint");
    assert.equal((await client.move("launch", { program: "stray.s", args: ["--arg", "u32:64"] }, "breakpoint")).line, 3);
    assert.equal((await changed).body.breakpoint.verified, true);
  },

  async refusals(client) {
    await assert.rejects(client.launch({ program: "absent.cl" }), /absent.cl/);
    await assert.rejects(client.ask("launch", { program: "stray.s", args: ["--grit", "1"] }), /--grit/);
    await assert.rejects(client.ask("launch", {}), /`program` is missing/);
    await assert.rejects(client.ask("next", { threadId: 1 }), /needs a kernel/);
    await Promise.all([client.waitForEvent("terminated"), client.ask("terminate")]);
  },
};

async function main() {
  for (const [name, scenario] of Object.entries(scenarios)) {
    console.log(name);
    const client = new Client();
    process.once("exit", () => client.adapter.kill());
    await scenario(client);
    await client.disconnectRequest();
    assert.equal(await client.ended, 0);
  }
  console.log("all scenarios pass");
}

main().then(
  () => process.exit(0),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
