// The main thread. It tests the sandbox, starts the guest, and ends a run that passes its limits.

const MEMORY_BYTES = 768 << 20;
const GLANCE_MILLISECONDS = 20;

/** A count of the times that the guest has set its limit, and that limit in milliseconds. */
const shared = new Int32Array(new SharedArrayBuffer(8));

function end(message) {
  Deno.stdout.writeSync(new TextEncoder().encode(`\n${JSON.stringify(message)}\n`));
  Deno.exit(0);
}

function selfTest() {
  const own = Deno.env.get("DENO_DIR");
  const attempts = {
    "a write": () => Deno.writeTextFileSync(`${own}/breach`, ""),
    "a read": () => Deno.readDirSync(own).next(),
    "a socket": () => Deno.listen({ hostname: "127.0.0.1", port: 0 }),
    "a process": () => new Deno.Command(Deno.execPath(), { args: ["--version"] }).outputSync(),
  };
  for (const [name, attempt] of Object.entries(attempts)) {
    try {
      attempt();
    } catch (error) {
      if (error instanceof Deno.errors.NotCapable) continue;
    }
    end({ fault: `Deno did not refuse ${name}` });
  }
}

/** Processor time, so that a busy machine changes no outcome. */
function worked() {
  const { user, system } = Deno.cpuUsage();
  return (user + system) / 1000;
}

async function watch() {
  let seen, start, since;
  for (;;) {
    const [count, limit] = [Atomics.load(shared, 0), Atomics.load(shared, 1)];
    if (limit < 0) Deno.exit(0);
    if (count !== seen) [seen, start, since] = [count, worked(), performance.now()];
    if (Deno.memoryUsage().rss > MEMORY_BYTES) end({ died: "memory", ends: true });
    const isStuck = performance.now() - since > 10 * limit;
    if (limit && (worked() - start > limit || isStuck)) end({ died: "clock", ends: true });
    await Atomics.waitAsync(shared, 1, limit, limit ? GLANCE_MILLISECONDS : Infinity).value;
  }
}

selfTest();
const guest = new Worker(new URL("./guest.mjs", import.meta.url), { type: "module" });
guest.onmessage = watch;
guest.onerror = (event) => end({ fault: event.message });
guest.postMessage({ shared, nodeModules: JSON.parse(Deno.args[0]) });
