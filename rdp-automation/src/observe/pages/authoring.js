// The picker, and the script that is being recorded.

/* global byId, boxAround, element, desktop, handlers, page, place, send, showNotice */

const TYPING_PAUSE_MS = 250;

/** One question is open at a time. Meanwhile, only the newest point is kept. */
const picking = { isAsking: false, next: null, isLast: false };
let typingTimer = 0;
let isRecording = false;

function chooseTool(tool) {
  page.tool = tool;
  for (const name of ['pick', 'expect']) byId(name).setAttribute('aria-pressed', tool === name);
  document.body.toggleAttribute('data-tool', tool !== null);
  byId('picks').replaceChildren();
  if (tool === null) byId('keys').focus({ preventScroll: true });
}

function askFor(point) {
  picking.next = picking.isAsking ? point : null;
  if (!picking.isAsking) send({ type: 'pick', ...point });
  picking.isAsking = true;
}

function fileLink(name, href) {
  return Object.assign(element('a', '', name), { href, download: name });
}

function iconLinks(icons) {
  return (icons ?? []).map(({ name, data }) => fileLink(name, `data:image/png;base64,${data}`));
}

function tell(...content) {
  byId('found').replaceChildren(...content);
  byId('found').hidden = !content.some(Boolean);
}

function copyLocator() {
  navigator.clipboard?.writeText(byId('locator').value).catch(() => byId('locator').select());
}

handlers.picked = ({ locator, bounds, offset, icons }) => {
  picking.isAsking = false;
  if (picking.next) return askFor(picking.next);
  const isLast = picking.isLast;
  picking.isLast = false;
  if (page.tool === null) return undefined;
  if (isLast) chooseTool(null);
  byId('locator').value = locator ?? '';
  byId('picks').replaceChildren(...(bounds ? [boxAround(bounds, desktop, '', offset ? 'offset' : '')] : []));
  if (!locator) return tell('Nothing here can be named.');
  if (isLast) copyLocator();
  return tell(offset ? `Click it with the offset (${offset.x}, ${offset.y}).` : '', ...iconLinks(icons));
};

handlers.matches = ({ boxes, problem }) => {
  byId('picks').replaceChildren(...boxes.map((box, index) => boxAround(box, desktop, '', boxes.length > 1 ? `index ${index}` : '')));
  tell(problem ?? (['No match', '1 match'][boxes.length] ?? `${boxes.length} matches`));
};

handlers.script = ({ recording, text, icons, problem }) => {
  isRecording = recording;
  byId('record').setAttribute('aria-pressed', recording);
  byId('record').textContent = recording ? 'Stop recording' : 'Record';
  byId('expect').hidden = !recording;
  if (!recording && page.tool === 'expect') chooseTool(null);
  if (problem) showNotice(problem);
  const script = Object.assign(byId('script'), { textContent: text ?? '', hidden: !text });
  script.scrollTop = script.scrollHeight;
  const name = `script.${byId('language').selectedOptions[0].dataset.ending}`;
  const own = fileLink(name, `data:text/plain;charset=utf-8,${encodeURIComponent(text)}`);
  byId('files').replaceChildren('Save', own, ...iconLinks(icons));
  byId('files').hidden = recording || !text;
};

handlers.linked = () => {
  picking.isAsking = false;
  send({ type: 'language', language: byId('language').value });
};

desktop.addEventListener('pointermove', (event) => page.tool !== null && !picking.isLast && askFor(place(event)));
desktop.addEventListener('click', (event) => {
  if (page.tool === 'expect') {
    send({ type: 'expect', ...place(event) });
    chooseTool(null);
  } else if (page.tool === 'pick') {
    picking.isLast = true;
    askFor(place(event));
  } else {
    byId('picks').replaceChildren();
  }
});
byId('locator').oninput = () => {
  clearTimeout(typingTimer);
  const locator = byId('locator').value;
  byId('picks').replaceChildren();
  tell();
  if (locator.trim()) typingTimer = setTimeout(() => send({ type: 'highlight', locator }), TYPING_PAUSE_MS);
};
for (const tool of ['pick', 'expect']) byId(tool).onclick = () => chooseTool(page.tool === tool ? null : tool);
byId('copy-locator').onclick = copyLocator;
byId('language').onchange = handlers.linked;
byId('record').onclick = (event) => {
  if (event.detail > 1) return;
  send({ type: 'record', on: !isRecording });
  if (!isRecording && page.control === 'free') send({ type: 'take' });
  chooseTool(null);
};
