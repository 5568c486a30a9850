// Writes one platform's package, and prints its path. Usage: tarball.js OS CPU NATIVE_FOLDER DESTINATION
// The package has no scripts, and npm refuses to install it on another platform.

import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { compile, root } from './compile.js';

const [os, cpu, native, destination] = process.argv.slice(2);
const manifest = { ...JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')), os: [os], cpu: [cpu] };
delete manifest.scripts;
delete manifest.devDependencies;
if (os === 'linux') manifest.libc = ['glibc'];

compile();
const stage = mkdtempSync(join(tmpdir(), 'rdp-automation-'));
try {
  cpSync(join(root, 'dist'), join(stage, 'dist'), { recursive: true });
  cpSync(native, join(stage, 'native', `${os}-${cpu}`), { recursive: true });
  writeFileSync(join(stage, 'package.json'), JSON.stringify(manifest, null, 2));
  const packed = execSync('npm pack --silent', { cwd: stage, encoding: 'utf8' }).trim();
  const tarball = join(destination, `${manifest.name}-${manifest.version}-${os}-${cpu}.tgz`);
  cpSync(join(stage, packed), tarball);
  console.log(tarball);
} finally {
  rmSync(stage, { recursive: true });
}
