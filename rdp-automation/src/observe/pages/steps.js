// Steps as list items and as marks on the screen, for the viewer and the trace. Whatever they say is set as text.

/* exported byId, element, boxAround, stepItem, stepMarks, fitScreen, describeParameters */

const COLOURS = ['#6ea8ff', '#ffb454', '#4cd08d', '#d894ff', '#5fdbe6', '#ff8fb8'];
/** Defaults that nearly every step has. */
const QUIET = new Set(['button left', 'count 1', 'input never', 'delay 0', 'hold 0', 'interval 0', 'min_confidence 0']);
const actors = new Map();

function byId(id) {
  return document.getElementById(id);
}

function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

function coloured(made, actor) {
  if (!actors.has(actor)) actors.set(actor, COLOURS[actors.size % COLOURS.length]);
  made.style.setProperty('--actor', actors.get(actor));
  return made;
}

function describeParameters(parameters) {
  const shown = Object.entries(parameters ?? {}).filter(([name, value]) => name !== 'timeout' && !QUIET.has(`${name} ${value}`));
  const describe = ([name, value]) => {
    if (value === true) return name;
    return value?.characters === undefined ? `${name}=${JSON.stringify(value)}` : `${value.characters} characters`;
  };
  return shown.map(describe).join(' ');
}

function stepItem(step) {
  const time = new Date(step.time_unix * 1000).toLocaleTimeString([], { hour12: false });
  const took = step.seconds < 1 ? `${Math.ceil(step.seconds * 1000)} ms` : `${step.seconds.toFixed(1)} s`;
  const head = element('div', 'head', element('span', 'operation', step.operation), element('span', 'actor', step.actor ?? ''));
  head.append(element('span', 'when', `${took} · ${time}`));
  const item = element('li', '', head, element('div', 'detail', step.remark ?? describeParameters(step.parameters)));
  if (step.outcome !== 'ok') item.append(element('div', 'failure', [step.outcome, step.error?.message].filter(Boolean).join(': ')));
  return coloured(item, step.actor);
}

function stepMarks(step, width, height) {
  return (step.points ?? []).map(({ x, y }) => {
    const mark = element('div', 'mark', element('span', '', step.actor ?? step.operation));
    mark.style.left = `${((x + 0.5) / width) * 100}%`;
    mark.style.top = `${((y + 0.5) / height) * 100}%`;
    return coloured(mark, step.actor);
  });
}

function boxAround({ x, y, width, height }, screen, className, label) {
  const box = element('div', `box ${className}`, ...(label ? [element('span', '', label)] : []));
  const percent = (length, whole) => `${(length / whole) * 100}%`;
  Object.assign(box.style, {
    left: percent(x, screen.width),
    top: percent(y, screen.height),
    width: percent(width, screen.width),
    height: percent(height, screen.height),
  });
  return box;
}

function fitScreen(width, height) {
  byId('screen').style.setProperty('--width', width);
  byId('screen').style.setProperty('--height', height);
}
