// A person's mouse, keyboard and clipboard, which go to the desktop while they have control.

/* global byId, desktop, handlers, page, place, send, showNotice */

const NOTCH_PIXELS = 100;
const BUTTONS = ['left', 'middle', 'right', 'back', 'forward'];
const NOT_KEYS = new Set(['Shift', 'Control', 'Alt', 'AltGraph', 'Meta', 'CapsLock', 'NumLock', 'Dead', 'Compose', 'Process', 'Unidentified']);
const PASTING = new Set(['ctrl+v', 'ctrl+shift+v', 'shift+insert']);
const COPYING = new Set(['ctrl+c', 'ctrl+x', 'ctrl+shift+c', 'ctrl+insert', 'shift+delete']);
const GIVE_BACK = 'shift+escape';
const IS_MAC = navigator.platform.startsWith('Mac');

const keys = byId('keys');
let wheelPixels = 0;
/** A chord that pastes, until the browser has said what is on the local clipboard. */
let pendingPaste = null;
/** The newest copy on the remote side, unless a local one has been sent since. */
let remoteCopy = null;

function modifiers(event) {
  // On a Mac, the command key is what the remote desktop calls ctrl.
  const held = { ctrl: event.ctrlKey || (IS_MAC && event.metaKey), alt: event.altKey, shift: event.shiftKey, win: !IS_MAC && event.metaKey };
  return Object.keys(held).filter((name) => held[name]);
}

function chordOf(event) {
  const isCharacter = [...event.key].length === 1;
  const character = /^[!-~]$/.test(event.key) ? event.key : event.code;
  return [...modifiers(event), isCharacter ? character : event.key].join('+').toLowerCase();
}

function whileInControl(target, type, handle) {
  target.addEventListener(type, (event) => page.control === 'yours' && handle(event), { passive: false });
}

function whilePointing(type, handle) {
  whileInControl(desktop, type, (event) => page.tool === null && handle(event));
}

function noteRemoteCopy(text) {
  remoteCopy = { text, localText: undefined, hasLeftThePage: false };
}

/** A page is not told when something is copied locally. It sees only that the text is another, or that the person was away. */
function isNewerThanRemote(text) {
  if (!text) return false;
  if (!remoteCopy) return true;
  const isSame = (other) => text.replaceAll('\r\n', '\n') === other?.replaceAll('\r\n', '\n');
  if (isSame(remoteCopy.text)) return false;
  if (remoteCopy.localText !== undefined) return !isSame(remoteCopy.localText);
  remoteCopy.localText = text;
  return remoteCopy.hasLeftThePage;
}

function paste(text) {
  const isSent = isNewerThanRemote(text);
  if (isSent) remoteCopy = null;
  send({ type: 'paste', keys: pendingPaste ?? 'ctrl+v', text: isSent ? text : null });
  pendingPaste = null;
}

function sendComposedText() {
  keys.classList.remove('composing');
  if (keys.value) send({ type: 'type', text: keys.value });
  keys.value = '';
}

function pressKey(event) {
  if (event.isComposing || NOT_KEYS.has(event.key)) return;
  const chord = chordOf(event);
  if (pendingPaste) paste('');
  // The browser answers with a paste event, which has the text.
  if (PASTING.has(chord)) {
    pendingPaste = chord;
    return;
  }
  const held = modifiers(event).filter((name) => name !== 'shift' && !(IS_MAC && name === 'alt'));
  // A character comes as an input event, after any dead key has had its say.
  if ([...event.key].length === 1 && (held.length === 0 || event.getModifierState('AltGraph'))) return;
  event.preventDefault();
  if (COPYING.has(chord)) noteRemoteCopy();
  send({ type: 'press', keys: chord });
}

handlers.copied = () => noteRemoteCopy();
handlers.clipboard = ({ text }) => {
  noteRemoteCopy(text);
  const copy = remoteCopy;
  byId('clipboard').value = text;
  // A browser may refuse, and the text is in the box either way.
  navigator.clipboard?.writeText(text).then(() => (copy.localText = text), () => {});
};
for (const type of ['blur', 'copy', 'cut']) {
  window.addEventListener(type, () => remoteCopy && (remoteCopy.hasLeftThePage = true));
}

whilePointing('pointermove', (event) => send({ type: 'move', ...place(event) }));
for (const type of ['pointerdown', 'pointerup', 'pointercancel']) {
  whilePointing(type, (event) => {
    const down = type === 'pointerdown';
    if (down) desktop.setPointerCapture(event.pointerId);
    // An input method shows its choices where the text is being written.
    keys.style.setProperty('--x', `${event.offsetX}px`);
    keys.style.setProperty('--y', `${event.offsetY}px`);
    send({ type: 'button', ...place(event), button: BUTTONS[event.button] ?? 'left', down, modifiers: modifiers(event) });
  });
}
whilePointing('contextmenu', (event) => event.preventDefault());
whilePointing('wheel', (event) => {
  event.preventDefault();
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  wheelPixels += (isSideways ? event.deltaX : event.deltaY) * (event.deltaMode === 0 ? 1 : NOTCH_PIXELS / 3);
  const notches = Math.trunc(wheelPixels / NOTCH_PIXELS);
  wheelPixels -= notches * NOTCH_PIXELS;
  const direction = (isSideways ? ['left', 'right'] : ['up', 'down'])[Number(notches > 0)];
  if (notches !== 0) send({ type: 'wheel', ...place(event), direction, amount: Math.abs(notches), modifiers: modifiers(event) });
});
whileInControl(desktop, 'mousedown', (event) => {
  event.preventDefault();
  keys.focus({ preventScroll: true });
});

document.addEventListener('keydown', (event) => {
  const isForThePage = event.target !== keys && event.target.matches('input, textarea, select, button, a, [tabindex]');
  if (page.control !== 'yours') {
    if (!isForThePage && /^\S$/u.test(event.key) && modifiers(event).length === 0) showNotice('Take control to type.');
  } else if (chordOf(event) === GIVE_BACK) {
    event.preventDefault();
    send({ type: 'release' });
    byId('control').focus();
  } else if (!isForThePage) {
    // After a click on the margin, nothing has the focus.
    keys.focus({ preventScroll: true });
    pressKey(event);
  }
});
// With nothing on the local clipboard, some browsers have no paste event.
whileInControl(keys, 'keyup', () => pendingPaste && paste(''));
whileInControl(keys, 'paste', (event) => {
  event.preventDefault();
  paste(event.clipboardData.getData('text/plain'));
});
whileInControl(keys, 'input', (event) => event.isComposing || sendComposedText());
whileInControl(keys, 'compositionstart', () => keys.classList.add('composing'));
whileInControl(keys, 'compositionend', sendComposedText);

byId('send-clipboard').onclick = () => {
  const text = byId('clipboard').value;
  noteRemoteCopy(text);
  send({ type: 'clipboard', text });
  keys.focus({ preventScroll: true });
};
for (const button of document.querySelectorAll('[data-keys]')) {
  button.onclick = () => {
    send({ type: 'press', keys: button.dataset.keys });
    keys.focus({ preventScroll: true });
  };
}
