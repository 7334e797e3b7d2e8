// The pipes to the host, and the limit that the watchdog keeps.

const LOAD_SECONDS = 20;
const { stringify, parse: parseJson } = JSON;
const { stdin, stdout } = Deno;
const { runMicrotasks } = Deno[Deno.internal].core;
const afterEvents = setImmediate;
const encoder = new TextEncoder();
const decoder = new TextDecoder();
const chunk = new Uint8Array(1 << 16);
const answers = new Map();

function send(message) {
  let bytes = encoder.encode(`\n${stringify(message)}\n`);
  while (bytes.length) bytes = bytes.subarray(stdout.writeSync(bytes));
}

/** The host sends one line, and then waits. */
function receive() {
  const limit = Atomics.load(shared, 1);
  setLimit(0);
  let line = "";
  while (!line.endsWith("\n")) {
    const count = stdin.readSync(chunk);
    if (count === null) quit();
    line += decoder.decode(chunk.subarray(0, count), { stream: true });
  }
  setLimit(limit);
  return parseJson(line);
}

function ask(question) {
  if (!answers.has(question)) {
    send({ ask: question });
    answers.set(question, receive().answer);
  }
  return answers.get(question);
}

function judge(question) {
  send({ judge: question });
  return receive().answer;
}

function setLimit(milliseconds) {
  Atomics.add(shared, 0, 1);
  if (Atomics.exchange(shared, 1, milliseconds) === 0) Atomics.notify(shared, 1);
}

/** Compiling goes on in other threads, whose time counts too. */
const arm = (seconds) => setLimit(1600 * seconds + 300);

function quit() {
  setLimit(-1);
  for (;;) Atomics.wait(shared, 1, -1);
}
