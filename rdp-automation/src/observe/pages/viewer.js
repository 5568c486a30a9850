// The live page: draws what changes, lists the steps, and passes a person's input on while they have control.

/* global byId, stepItem, stepMarks, fitScreen */

const MAX_STEPS = 200;
const NOTICE_MS = 5000;
const NOTCH_PIXELS = 100;
const BUTTONS = ['left', 'middle', 'right', 'back', 'forward'];
const NOT_KEYS = new Set(['Shift', 'Control', 'Alt', 'AltGraph', 'Meta', 'CapsLock', 'NumLock', 'Dead', 'Process', 'Unidentified']);
const STATES = {
  free: 'Watching',
  forbidden: 'View only',
  taken: 'Another page has control',
  yours: 'You have control. Automation waits.',
};

const desktop = byId('desktop');
const canvas = desktop.getContext('2d', { alpha: false });
const socket = new WebSocket(new URL('stream', location.href).href.replace(/^http/, 'ws'));
socket.binaryType = 'arraybuffer';
/** Each actor's newest step that had a place. */
const lastPlaced = new Map();
let control = 'free';
let remoteText = null;
let noticeTimer = 0;
let wheelPixels = 0;

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function mark(steps) {
  byId('marks').replaceChildren(...[...steps].flatMap((step) => stepMarks(step, desktop.width, desktop.height)));
}

async function draw(update) {
  const view = new DataView(update);
  const number = (at) => view.getUint32(at, true);
  const regions = [];
  for (let at = 8; at < update.byteLength; at += 20 + number(at + 16)) {
    const file = new Blob([new Uint8Array(update, at + 20, number(at + 16))]);
    regions.push(createImageBitmap(file).then((picture) => [picture, number(at), number(at + 4)]));
  }
  const decoded = await Promise.all(regions);
  if (desktop.width !== number(0) || desktop.height !== number(4)) {
    [desktop.width, desktop.height] = [number(0), number(4)];
    fitScreen(desktop.width, desktop.height);
    mark(lastPlaced.values());
  }
  for (const [picture, x, y] of decoded) {
    canvas.drawImage(picture, x, y);
    picture.close();
  }
  send({ type: 'drawn' });
}

const handlers = {
  state(state) {
    const hadControl = control === 'yours';
    control = state.control;
    document.title = byId('host').textContent = state.host;
    byId('account').textContent = state.username;
    byId('state').textContent = state.connected ? STATES[control] : `${state.reconnecting ? 'Reconnecting' : 'Disconnected'}: ${state.reason}`;
    document.body.className = [state.connected ? 'connected' : '', control].join(' ');
    byId('control').disabled = !state.connected || !['free', 'yours'].includes(control);
    byId('control').textContent = control === 'yours' ? 'Give back control' : 'Take control';
    byId('tools').hidden = control !== 'yours';
    if (control === 'yours' && !hadControl) desktop.focus();
    if (control !== 'yours') remoteText = null;
  },
  step({ step }) {
    const item = stepItem(step);
    item.onmouseenter = () => mark([step]);
    item.onmouseleave = () => mark(lastPlaced.values());
    byId('steps').prepend(item);
    byId('steps').children[MAX_STEPS]?.remove();
    if (step.points.length > 0) lastPlaced.set(step.actor, step);
    mark(lastPlaced.values());
  },
  clipboard({ text }) {
    remoteText = byId('clipboard').value = text;
    // A browser may refuse, and the text is in the box either way.
    navigator.clipboard?.writeText(text).catch(() => {});
  },
  error({ message }) {
    Object.assign(byId('notice'), { textContent: message, hidden: false });
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => (byId('notice').hidden = true), NOTICE_MS);
  },
};

socket.onmessage = ({ data }) => {
  if (typeof data !== 'string') return draw(data);
  const message = JSON.parse(data);
  return handlers[message.type]?.(message);
};
socket.onclose = () => {
  const [host, username] = [byId('host').textContent, byId('account').textContent];
  handlers.state({ host, username, connected: false, control: 'forbidden', reason: 'the viewer has stopped' });
};

function place(event) {
  const box = desktop.getBoundingClientRect();
  const scaled = (offset, shown, real) => Math.max(0, Math.min(real - 1, Math.floor((offset / shown) * real)));
  return { x: scaled(event.clientX - box.left, box.width, desktop.width), y: scaled(event.clientY - box.top, box.height, desktop.height) };
}

function modifiers(event) {
  // On a Mac, the command key is what the remote desktop calls ctrl.
  const isMac = navigator.platform.startsWith('Mac');
  const held = { ctrl: event.ctrlKey || (isMac && event.metaKey), alt: event.altKey, shift: event.shiftKey, win: !isMac && event.metaKey };
  return Object.keys(held).filter((name) => held[name]);
}

function whileInControl(target, type, handle) {
  target.addEventListener(type, (event) => control === 'yours' && handle(event), { passive: false });
}

function paste(text) {
  // What was copied over there is still on its clipboard, in richer forms than this.
  if (text && text.replaceAll('\r\n', '\n') !== remoteText?.replaceAll('\r\n', '\n')) send({ type: 'clipboard', text });
  send({ type: 'press', keys: 'ctrl+v' });
}

whileInControl(desktop, 'pointermove', (event) => send({ type: 'move', ...place(event) }));
for (const type of ['pointerdown', 'pointerup', 'pointercancel']) {
  whileInControl(desktop, type, (event) => {
    const down = type === 'pointerdown';
    if (down) desktop.setPointerCapture(event.pointerId);
    send({ type: 'button', ...place(event), button: BUTTONS[event.button] ?? 'left', down, modifiers: modifiers(event) });
  });
}
whileInControl(desktop, 'contextmenu', (event) => event.preventDefault());
whileInControl(desktop, 'wheel', (event) => {
  event.preventDefault();
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  wheelPixels += (isSideways ? event.deltaX : event.deltaY) * (event.deltaMode === 0 ? 1 : NOTCH_PIXELS / 3);
  const notches = Math.trunc(wheelPixels / NOTCH_PIXELS);
  wheelPixels -= notches * NOTCH_PIXELS;
  const direction = (isSideways ? ['left', 'right'] : ['up', 'down'])[Number(notches > 0)];
  if (notches !== 0) send({ type: 'wheel', ...place(event), direction, amount: Math.abs(notches), modifiers: modifiers(event) });
});
whileInControl(desktop, 'keydown', (event) => {
  const held = modifiers(event);
  const isCharacter = [...event.key].length === 1;
  // The browser answers ctrl+v with a paste event, which has the text.
  if (NOT_KEYS.has(event.key) || (held.join() === 'ctrl' && event.key.toLowerCase() === 'v')) return;
  event.preventDefault();
  if (isCharacter && (event.getModifierState('AltGraph') || held.every((name) => name === 'shift'))) {
    send({ type: 'type', text: event.key });
  } else {
    const character = /^[!-~]$/.test(event.key) ? event.key.toLowerCase() : event.code;
    send({ type: 'press', keys: [...held, isCharacter ? character : event.key].join('+') });
  }
});
whileInControl(document, 'paste', (event) => document.activeElement === desktop && paste(event.clipboardData.getData('text/plain')));

byId('control').onclick = () => send({ type: control === 'yours' ? 'release' : 'take' });
byId('send-clipboard').onclick = () => {
  send({ type: 'clipboard', text: byId('clipboard').value });
  desktop.focus();
};
for (const button of document.querySelectorAll('[data-keys]')) {
  button.onclick = () => {
    send({ type: 'press', keys: button.dataset.keys });
    desktop.focus();
  };
}
