// The live page: keeps its link, draws what changes, and lists the steps. input.js and authoring.js add to it.

/* global byId, stepItem, stepMarks, fitScreen */
/* exported place */

const MAX_STEPS = 200;
const NOTICE_MS = 5000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const STATES = {
  free: 'Watching',
  forbidden: 'View only',
  taken: 'Another page has control',
  yours: 'You have control, and automation waits. Shift+Escape gives it back.',
};
const BUTTON_LABELS = { yours: 'Give back control', waiting: 'Stop waiting' };

const desktop = byId('desktop');
const canvas = desktop.getContext('2d', { alpha: false });
/** Each actor's newest step that had a place. */
const lastPlaced = new Map();
/** `tool` is `pick` or `expect` while the pointer is used for that, and not for input. */
const page = { control: 'free', tool: null, state: { host: 'Remote desktop' }, hasStopped: false };
let socket = null;
let retryMs = FIRST_RETRY_MS;
let noticeTimer = 0;

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function showNotice(message) {
  Object.assign(byId('notice'), { textContent: message, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId('notice').hidden = true), NOTICE_MS);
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

function place(event) {
  const box = desktop.getBoundingClientRect();
  const scaled = (offset, shown, real) => Math.max(0, Math.min(real - 1, Math.floor((offset / shown) * real)));
  return { x: scaled(event.clientX - box.left, box.width, desktop.width), y: scaled(event.clientY - box.top, box.height, desktop.height) };
}

function describeState({ connected, reconnecting, reason, control, waiting_for: action }) {
  if (!connected) return `${reconnecting ? 'Reconnecting' : 'Disconnected'}: ${reason}`;
  return control === 'waiting' ? `Waiting for ${action} to end` : STATES[control];
}

function showState(state) {
  const hadControl = page.control === 'yours';
  page.control = state.control;
  document.title = byId('host').textContent = state.host;
  byId('account').textContent = state.username ?? '';
  byId('state').textContent = describeState(state);
  document.body.className = [state.connected ? 'connected' : '', state.control].join(' ');
  byId('control').disabled = !state.connected || ['forbidden', 'taken'].includes(state.control);
  byId('control').textContent = BUTTON_LABELS[state.control] ?? 'Take control';
  byId('record').disabled = state.control === 'forbidden';
  byId('tools').hidden = byId('keys').disabled = state.control !== 'yours';
  if (state.control === 'yours' && !hadControl) byId('keys').focus({ preventScroll: true });
}

const handlers = {
  state(state) {
    page.state = state;
    showState(state);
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
  error: ({ message }) => showNotice(message),
  stopped: () => (page.hasStopped = true),
};

function loseLink() {
  const { state, hasStopped } = page;
  // Why the session ended stays, since the viewer usually ends right after it.
  const hasEnded = Boolean(state.reason) && !state.connected && !state.reconnecting;
  const isRetrying = !hasEnded && !hasStopped;
  const own = isRetrying ? 'this page has lost its link to the viewer' : 'the viewer has stopped';
  showState({ ...state, connected: false, control: 'forbidden', reconnecting: isRetrying, reason: hasEnded ? state.reason : own });
  if (isRetrying) setTimeout(openLink, retryMs);
  retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
}

function openLink() {
  socket = new WebSocket(new URL('stream', location.href).href.replace(/^http/, 'ws'));
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => {
    retryMs = FIRST_RETRY_MS;
    // The viewer sends the recent steps again.
    byId('steps').replaceChildren();
    handlers.linked();
  };
  socket.onmessage = ({ data }) => {
    if (typeof data !== 'string') return draw(data);
    const message = JSON.parse(data);
    return handlers[message.type]?.(message);
  };
  socket.onclose = loseLink;
}

byId('control').onclick = (event) => {
  // The second click of a double click would undo the first.
  if (event.detail <= 1) send({ type: page.control === 'free' ? 'take' : 'release' });
  else byId('keys').focus({ preventScroll: true });
};
byId('zoom').onchange = ({ target }) => {
  byId('stage').classList.toggle('zoomed', target.value !== '');
  byId('stage').style.setProperty('--zoom', target.value);
};
openLink();
