// Prints the median nanoseconds of a click and of getting a frame. benches/src/suite/languages.rs has the method.

import { setTimeout } from 'node:timers/promises';

import { connect } from 'rdp-automation';

import { options } from './lab.js';

const session = await connect(options);
for (const work of [() => session.mouse.click(800, 300), () => session.frame()]) {
  const times = [];
  for (let round = 0; round < Number(process.argv[2]); round++) {
    await setTimeout(2);
    await work();
    const started = performance.now();
    await work();
    times.push(performance.now() - started);
  }
  console.log(Math.round(times.sort((a, b) => a - b)[times.length >> 1] * 1e6));
}
await session.close();
