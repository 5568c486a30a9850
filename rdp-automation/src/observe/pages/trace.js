// The trace page: one step at a time, with its pictures and what is known of it.

/* global byId, element, boxAround, stepItem, stepMarks, fitScreen, describeParameters, Mosaic */

const data = JSON.parse(byId('data').textContent);
const mosaic = new Mosaic(data.mosaic);
const DOUBTFUL_PERCENT = 80;
/** The steps that can be shown, each with its item in the list and the number of its run. */
const entries = [];
let current = null;
let shownPicture = null;

const isFailure = ({ step }) => step.outcome !== 'ok' || Boolean(step.capture);

function pictureNames(step) {
  const all = { Failure: `${step.capture}.png`, [step.effect === 'reads' ? 'Seen' : 'Before']: step.before, After: step.after };
  return Object.entries(all).filter(([, name]) => mosaic.has(name));
}

function listSteps() {
  let run = 0;
  let lastNumber = Infinity;
  for (const step of data.steps) {
    // Each session counts its steps from one.
    if (step.number <= lastNumber) {
      run += 1;
      const began = new Date(step.time_unix * 1000).toLocaleString([], { hour12: false });
      byId('steps').append(element('li', 'run', `Run ${run} · ${began}`));
    }
    lastNumber = step.number;
    const isName = step.outcome === 'ok' && ['begin_step', 'end_step'].includes(step.operation);
    if (isName && step.operation === 'end_step') continue;
    const item = isName ? element('li', 'named', step.parameters.name) : stepItem(step);
    item.style.setProperty('--depth', step.within?.length ?? 0);
    byId('steps').append(item);
    if (isName) continue;
    const entry = { step, item, run };
    item.onclick = () => show(entry);
    entries.push(entry);
  }
}

function readLines(step) {
  return step.read.map((number) => {
    const [text, x, y, width, height, percent] = data.texts[number];
    return { text, box: { x, y, width, height }, percent };
  });
}

/** What was read is written over the pixels that it was read from, so that a misreading stands out. */
function overlay(step, canvas) {
  const lines = readLines(step).map(({ text, box, percent }) => {
    const drawn = boxAround(box, canvas, percent < DOUBTFUL_PERCENT ? 'read doubtful' : 'read', text);
    drawn.style.setProperty('--size', Math.min(box.height * 1.05, (1.85 * box.width) / String(text).length));
    return Object.assign(drawn, { title: `${text} (${percent}% sure)` });
  });
  const boxes = (name, label) => (step[name] ?? []).map((box, index) => boxAround(box, canvas, name, label(index)));
  return [
    ...lines,
    ...boxes('nearest', () => 'near miss'),
    ...boxes('candidates', (index) => `index ${index}`),
    ...boxes('found', () => ''),
  ];
}

async function showPicture(step, button, name) {
  for (const other of byId('views').children) other.setAttribute('aria-pressed', other === button);
  const request = {};
  shownPicture = request;
  const canvas = await mosaic.draw(name);
  if (shownPicture !== request) return;
  byId('picture').replaceWith(Object.assign(canvas, { id: 'picture', role: 'img', ariaLabel: 'The remote desktop' }));
  fitScreen(canvas.width, canvas.height);
  const drawn = button.textContent === 'After' ? [] : overlay(step, canvas);
  byId('marks').replaceChildren(...drawn, ...stepMarks(step, canvas.width, canvas.height));
}

function facts(step) {
  const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value, (_, field) => field ?? undefined, 1));
  const read = readLines(step).map(({ text }) => text);
  const rows = [
    ['Error', step.error && [step.outcome, step.error.message, step.error.hint].filter(Boolean).join('\n')],
    ['Call', `${step.operation} ${describeParameters(step.parameters)}`],
    ['Script', step.source],
    ['Step', step.within?.join(' › ')],
    ['Remark', step.remark],
    ['Delivery', [step.delivery ?? step.error?.delivery, step.method && `by ${step.method}`].filter(Boolean).join(' ')],
    ['Typed by', step.typing],
    ['Log', step.log?.join('\n')],
    ['Returned', step.result == null ? '' : asText(step.result)],
    ['Read', read.join(' · ')],
  ];
  const row = ([name, text]) => [element('dt', '', name), element('dd', name === 'Error' ? 'bad' : '', String(text))];
  return rows.filter(([, text]) => text).flatMap(row);
}

function show(entry) {
  if (!entry) return;
  current?.item.removeAttribute('aria-current');
  current = entry;
  const { step, item, run } = entry;
  item.setAttribute('aria-current', 'step');
  item.scrollIntoView({ block: 'nearest' });
  const ofRun = entries.filter((other) => other.run === run);
  byId('position').textContent = `Run ${run}, step ${ofRun.indexOf(entry) + 1} of ${ofRun.length}`;
  byId('facts').replaceChildren(...facts(step));

  const buttons = pictureNames(step).map(([label, name]) => {
    const button = element('button', '', label);
    return Object.assign(button, { onclick: () => showPicture(step, button, name) });
  });
  byId('views').replaceChildren(...buttons);
  byId('screen').hidden = buttons.length === 0;
  byId('blank').hidden = buttons.length > 0;
  byId('show-read').hidden = step.read.length === 0;
  buttons[0]?.click();
}

function move(by) {
  show(entries[entries.indexOf(current) + by]);
}

function showNextFailure() {
  show(entries.slice(entries.indexOf(current) + 1).find(isFailure) ?? entries.find(isFailure));
}

/** What ended the last run, or else the last thing that it saw. */
function firstShown() {
  const lastRun = entries.filter(({ run }) => run === entries.at(-1).run);
  const hasPicture = ({ step }) => pictureNames(step).length > 0;
  const hasFailed = (entry) => isFailure(entry) && entry.step.outcome !== 'cancelled';
  return lastRun.findLast(hasFailed) ?? lastRun.findLast(hasPicture) ?? lastRun.at(-1);
}

listSteps();
byId('previous').onclick = () => move(-1);
byId('next').onclick = () => move(1);
byId('show-read').onclick = ({ target }) => target.setAttribute('aria-pressed', document.body.classList.toggle('as-read'));
Object.assign(byId('failure'), { onclick: showNextFailure, disabled: !entries.some(isFailure) });
document.onkeydown = (event) => {
  const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
  if (by === undefined || event.target === byId('facts')) return;
  event.preventDefault();
  move(by);
};
show(firstShown());
