#!/usr/bin/env node
// The package's `rdpctl` command, which runs the native program for this system.

import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';

const name = process.platform === 'win32' ? 'rdpctl.exe' : 'rdpctl';
const program = fileURLToPath(new URL(`../native/${process.platform}-${process.arch}/${name}`, import.meta.url));
const child = spawn(program, process.argv.slice(2), { stdio: 'inherit' });
for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  process.on(signal, () => child.kill(signal));
}
child.on('error', (cause) => {
  console.error(`could not run ${program}: ${cause.message}. Install the package for this system.`);
  process.exit(1);
});
child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
