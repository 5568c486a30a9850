// The scenarios that every language runs. tests/e2e/lab/languages/scenarios.rs describes and judges them.

import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

import { RdpError, connect } from 'rdp-automation';

import { STILL_CORNER, assertShowsThePad, collectGarbage, options } from './lab.js';

let session = await connect({ ...options, proxy: process.env.RDP_TEST_PROXY });
let frame;
await session.agent.start();

const scenarios = {
  async clipboard() {
    await session.clipboard.set('Grüße');
    await session.run('xclip -o -selection clipboard >clipboard.txt');
    assert.equal(await session.clipboard.get(), 'Grüße');
  },
  async command() {
    const { exitCode, stdout } = await session.run('echo ran >>marks; cat; exit 3', { stdin: 'Grüße' });
    assert.deepEqual([exitCode, stdout], [3, 'Grüße']);
  },
  async file() {
    writeFileSync('out', Buffer.from([0, 255]));
    assert.equal((await session.files.push('out', 'pushed')).delivery, 'verified');
    await session.files.pull('pushed', 'back');
    assert.deepEqual([...readFileSync('back')], [0, 255]);
  },
  async element() {
    assert.equal((await session.element('role=edit', { index: 0 }).fill('Müller')).delivery, 'verified');
    assert.equal((await session.element('Post').click()).element.role, 'button');
  },
  async scripting() {
    await session.setDefaultTimeout(60_000);
    const [booked, notes] = [session.element('~Booked*'), session.element('role=text Notes')];
    const first = await session.waitForAny({ wasPosted: booked, refused: session.element('Period closed') });
    assert.deepEqual([first.name, await booked.isVisible()], ['wasPosted', true]);
    await session.target('Post').expect({ text: 'Post' });
    await session.element('Details', { near: notes, within: session.window() }).expect({ count: 1 });
    await assert.rejects(booked.expect({ count: 0, timeoutMs: 0 }), { code: 'expectation_failed', message: /waiting for/ });
    const popup = await session.onPopup({ when: booked, click: session.element('New invoice'), times: 1 });
    await notes.hover();
    assert.equal((await session.removePopup(popup.name)).dismissed, 1);
    await notes.click({ offset: { x: 0, y: 30 } });
    await notes.dragTo(booked);
  },
  async error() {
    const error = await session.element('Details').click().catch((error) => error);
    assert.ok(error instanceof RdpError);
    assert.deepEqual([error.code, error.delivery, error.details.candidates.length], ['ambiguous_target', 'not_delivered', 2]);
  },
  async cancel_in_mid_drag() {
    const [controller, path] = [new AbortController(), [{ x: 620, y: 120 }, { x: 940, y: 440 }]];
    const drag = session.mouse.drag(path, { durationMs: 100_000, timeoutMs: 200_000, signal: controller.signal });
    while ((await session.mouse.pointer()).position?.x !== 620) await setTimeout(10);
    await setTimeout(200);
    controller.abort('enough');
    await assert.rejects(drag, { name: 'AbortError', code: 'cancelled', delivery: 'uncertain', cause: 'enough' });
    await session.mouse.click(700, 400);
  },
  async garbage_collection() {
    frame = await session.frame();
    for (let count = 0; count < 100; count++) await session.waitUntilStable({ quietMs: 0 });
    await collectGarbage();
    assertShowsThePad(frame);
  },
  async fork() {
    writeFileSync('child.mjs', `await (await import(${JSON.stringify(import.meta.resolve('rdp-automation'))})).models.status();`);
    assert.deepEqual(await once(fork('child.mjs'), 'exit'), [0, null]);
    assert.ok((await session.info()).connected);
    frame = await session.frame();
  },
  async close_during_a_wait() {
    const wait = assert.rejects(session.waitForChange({ region: STILL_CORNER, timeoutMs: 100_000 }), { code: 'not_connected' });
    await setTimeout(100);
    await Promise.all([session.close(), wait]);
  },
  async double_close() {
    await session.close();
  },
  async frame_outlives_its_session() {
    session = undefined;
    await collectGarbage();
    assertShowsThePad(frame);
  },
};

for (const [name, scenario] of Object.entries(scenarios)) {
  await scenario();
  console.log(name);
}
