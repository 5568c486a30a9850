// The trace page: one step at a time, with its pictures and what is known of it.

/* global byId, element, stepItem, stepMarks, fitScreen */

const { steps, pictures } = JSON.parse(byId('data').textContent);
const items = steps.map((step, index) => Object.assign(stepItem(step), { onclick: () => show(index) }));
const isFailure = (step) => step.outcome !== 'ok' || Boolean(step.capture);
let current = 0;

function showPicture(step, button, name) {
  for (const other of byId('views').children) other.setAttribute('aria-pressed', other === button);
  const picture = byId('picture');
  byId('marks').replaceChildren();
  picture.onload = () => {
    fitScreen(picture.naturalWidth, picture.naturalHeight);
    byId('marks').replaceChildren(...stepMarks(step, picture.naturalWidth, picture.naturalHeight));
  };
  picture.src = `data:image/png;base64,${pictures[name]}`;
}

function show(index) {
  if (!steps[index]) return;
  items[current].removeAttribute('aria-current');
  current = index;
  items[index].setAttribute('aria-current', 'step');
  items[index].scrollIntoView({ block: 'nearest' });
  byId('position').textContent = `Step ${index + 1} of ${steps.length}`;

  const { facts, ...step } = steps[index];
  const shown = { ...step, error: facts?.error ?? step.error, read_by_ocr: facts?.read };
  byId('facts').textContent = JSON.stringify(shown, (_, value) => value ?? undefined, 2);
  const views = Object.entries({ Failure: `${step.capture}.png`, Before: step.before, After: step.after });
  const buttons = views.filter(([, name]) => Object.hasOwn(pictures, name)).map(([label, name]) => {
    const button = element('button', '', label);
    return Object.assign(button, { onclick: () => showPicture(step, button, name) });
  });
  byId('views').replaceChildren(...buttons);
  [byId('screen').hidden, byId('blank').hidden] = [buttons.length === 0, buttons.length > 0];
  buttons[0]?.click();
}

function showNextFailure() {
  const later = steps.findIndex((step, index) => index > current && isFailure(step));
  show(later < 0 ? steps.findIndex(isFailure) : later);
}

byId('steps').append(...items);
byId('previous').onclick = () => show(current - 1);
byId('next').onclick = () => show(current + 1);
Object.assign(byId('failure'), { onclick: showNextFailure, disabled: !steps.some(isFailure) });
document.onkeydown = (event) => {
  const move = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
  if (move === undefined || event.target === byId('facts')) return;
  event.preventDefault();
  show(current + move);
};
show(0);
