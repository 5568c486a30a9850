// What is particular to the Node package.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';

import { connect, followLog } from 'rdp-automation';

import { STILL_CORNER, expect, options } from './lab.js';

async function open(context) {
  const session = await connect(options);
  context.after(() => session.close());
  await expect('ready');
  return session;
}

test('names are camel case, times are milliseconds, and bytes are buffers', async (context) => {
  const session = await open(context);
  const shot = await session.screenshot({ region: { x: 10, y: 20, width: 30, height: 40 }, maxWidth: 15 });
  assert.deepEqual([shot.width, shot.frameHash, typeof shot.frameAgeMs], [15, (await session.frame()).hash, 'number']);
  await session.clipboard.set({ image: shot.data });
  assert.equal((await session.clipboard.getImage()).toString('latin1', 1, 4), 'PNG');
  assert.equal(await session.readText({ x: 0, y: 400, width: 400, height: 70 }), 'Post\tPost and close');
  await assert.rejects(session.waitForChange({ region: STILL_CORNER, timeoutMs: 100 }), { code: 'timeout', message: /0\.1 s/ });
  for (const [bad, message] of [[{ timeout: 5000 }, /timeoutMs/], [{ x: NaN }, /NaN/], [{ buton: 'left' }, /buton/], [{ signal: {} }, /AbortSignal/]]) {
    await assert.rejects(session.mouse.click({ x: 1, y: 1, ...bad }), { code: 'invalid_request', message });
  }
  await assert.rejects(session.keyboard.type('\ud800'), { code: 'invalid_request' });
  await assert.rejects(session.mouse.click(1, 1, { signal: AbortSignal.abort() }), { name: 'AbortError', safeToRetry: true });
});

test('a plain click waits its turn, reports a refusal, and lets timers run', async (context) => {
  const session = await open(context);
  const [, action] = await Promise.all([session.keyboard.press('shift', { holdMs: 200 }), session.mouse.click(662, 362)]);
  assert.deepEqual(action, { delivery: 'delivered' });
  await expect('button-release', { x: 662, y: 362 });
  for (const x of [5000, 2 ** 32 + 662, 662.5]) await assert.rejects(session.mouse.click(x, 1), { code: 'invalid_request' });
  const timer = AbortSignal.timeout(5);
  for (let clicks = 0; !timer.aborted; clicks++) {
    assert.ok(clicks < 5000, 'the timer never fired');
    await session.mouse.click(663, 363);
  }
});

test('100 pending waits starve neither the thread pool nor other calls', async (context) => {
  const session = await open(context);
  const waits = Array.from({ length: 100 }, () => session.waitForChange({ region: STILL_CORNER, timeoutMs: 600_000 }));
  const outcomes = Promise.allSettled(waits);
  await Promise.all(Array.from({ length: 20 }, () => readFile(new URL(import.meta.url))));
  await session.mouse.click(661, 361);
  await expect('button-release', { x: 661, y: 361 });
  await session.close();
  assert.deepEqual(new Set((await outcomes).map(({ reason }) => reason.code)), new Set(['not_connected']));
});

test('events, output and the log are async iterators', async (context) => {
  const controller = new AbortController();
  const log = followLog('debug', { signal: controller.signal });
  const session = await open(context);
  assert.match((await log.next()).value.target, /^rdp_/);
  controller.abort();
  for await (const record of log) assert.ok(!record.message.includes(options.password));

  await session.agent.start();
  const pieces = [];
  for await (const piece of session.stream('echo "$my_Word"; sleep 0.5; echo two; exit 4', { env: { my_Word: 'one' } })) pieces.push(piece);
  assert.deepEqual([pieces.map(({ stdout }) => stdout).join(''), pieces.at(-1).exitCode], ['one\ntwo\n', 4]);
  const aborted = session.stream('sleep 600', { signal: AbortSignal.timeout(2000) });
  await assert.rejects(aborted.next(), { name: 'AbortError', safeToRetry: false });
  let pid;
  for await ({ pid } of session.stream('echo begun; sleep 600')) break;
  assert.equal((await session.processes.poll(pid)).state, 'killed');

  const [events, kinds] = [session.events(), []];
  await session.resize(1200, 800);
  await session[Symbol.asyncDispose]();
  for await (const { kind } of events) kinds.push(kind);
  assert.deepEqual(kinds.filter((kind) => kind !== 'clipboard_changed'), ['resized', 'disconnected']);
});

test('an iterator that could not begin fails when it is read, and does not end the process', async (context) => {
  const log = followLog('loud');
  await open(context);
  await assert.rejects(log.next(), { code: 'invalid_request' });
});

test('a process exits by itself with a session open, and so does a worker thread', async () => {
  const script = `import(${JSON.stringify(import.meta.resolve('rdp-automation'))})
    .then((rdp) => rdp.connect(${JSON.stringify(options)})).then((session) => session.frame()).then((frame) => console.log(frame.width))`;
  assert.equal((await promisify(execFile)(process.execPath, ['-e', script], { timeout: 60_000 })).stdout, '1280\n');
  assert.deepEqual(await once(new Worker(script, { eval: true, stdout: true, execArgv: [] }), 'exit'), [0]);
});
