// Every call of agent-rdp's Node API, compiled against the installed package's types and then run.

import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

import { RdpSession } from 'rdp-automation';

const { RDP_HOST, RDP_PORT, RDP_USERNAME: username, RDP_PASSWORD: password } = process.env;
mkdirSync('share');
writeFileSync('report.txt', 'figures');

await using rdp = new RdpSession({ session: 'default', streamPort: 9224 });
await assert.rejects(rdp.getInfo(), { code: 'not_connected' });
const drives = [{ path: 'share', name: 'Share' }];
await rdp.connect({ host: `${RDP_HOST}:${RDP_PORT}`, username, password, width: 1280, height: 800, drives, enableWinAutomation: true });

assert.match(rdp.getStreamUrl() ?? '', /^ws:\/\/127\.0\.0\.1:9224\//);
assert.equal((await fetch((await rdp.viewer.status())?.url ?? '')).status, 200);
assert.equal((await rdp.computer.act({ action: 'mouse_move', coordinate: [5, 6] }, { maxWidth: 640 })).screenshot?.width, 640);

const { path, width, height } = await rdp.screenshot({ format: 'png', path: 'shot.png' });
const { base64 } = await rdp.screenshot({ format: 'png' });
assert.deepEqual([path, width, height, base64?.slice(0, 5)], ['shot.png', 1280, 800, 'iVBOR']);

for (const gesture of [
  () => rdp.mouse.click({ x: 610, y: 110 }),
  () => rdp.mouse.rightClick({ x: 630, y: 110 }),
  () => rdp.mouse.doubleClick({ x: 650, y: 110 }),
  () => rdp.mouse.move({ x: 670, y: 110 }),
  () => rdp.mouse.drag({ from: { x: 700, y: 200 }, to: { x: 900, y: 400 } }),
  () => rdp.scroll.down({ amount: 5, x: 800, y: 300 }),
]) {
  await gesture();
  await rdp.waitUntilStable();
}

await rdp.locate({ text: 'New invoice', waitMs: 10_000, click: 'left' });
await rdp.keyboard.type({ text: 'Hello ' });
await rdp.keyboard.paste('мир');
await rdp.keyboard.send({ keys: 'left left right end', intervalMs: 20 });
await rdp.keyboard.down('shift');
await rdp.keyboard.press({ keys: '1' });
await rdp.keyboard.up('shift');
await rdp.locate({ text: 'Post', exact: true, click: 'left' });
assert.ok((await rdp.locate({ all: true })).some(({ text }) => text === 'Ledger'));
assert.equal((await rdp.locate({ text: 'Details' })).length, 2);
await rdp.clipboard.set({ text: 'text to copy' });
assert.equal(await rdp.clipboard.get(), 'text to copy');

assert.equal((await rdp.clickAt(665, 209)).clicked, true);
const refused = await rdp.clickAt(150, 436, { minGap: 80 });
assert.deepEqual([refused.clicked, refused.nearby.length > 1], [false, true]);

await rdp.files.push('./report.txt', 'report.txt');
await rdp.files.pull('report.txt', './export.txt');
assert.equal(readFileSync('export.txt', 'utf8'), 'figures');

const snapshot = await rdp.automation.snapshot({ interactive: true });
const focused = await rdp.automation.focused();
await rdp.automation.fill(focused?.ref ?? '', 'text');
await rdp.automation.click(snapshot.elements.find(({ name }) => name === 'Post and close')?.ref ?? '', { doubleClick: true });
await rdp.automation.run('mousepad');
await rdp.automation.waitFor('File', { timeout: 20_000 });
assert.equal((await rdp.automation.focusWindow('~*Mousepad*')).delivery, 'verified');

assert.deepEqual((await rdp.drives.list()).map(({ name }) => name), ['Share']);
assert.equal((await rdp.getInfo()).state, 'connected');
await rdp.disconnect();
await rdp.close();
