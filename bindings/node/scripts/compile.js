// Compiles the TypeScript into dist, and puts the licences there.

import { execFileSync, execSync } from 'node:child_process';
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const repository = join(root, '..', '..');
// Standard output is for the tarball's name.
export const stdio = ['ignore', 2, 2];

export function compile() {
  const compiler = join(root, 'node_modules', 'typescript', 'bin', 'tsc');
  if (!existsSync(compiler)) {
    execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund --no-dry-run --prefix .', { cwd: root, stdio });
  }
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  execFileSync(process.execPath, [compiler], { cwd: root, stdio });
  for (const licence of ['LICENSE-APACHE', 'LICENSE-MIT']) {
    cpSync(join(repository, licence), join(root, 'dist', licence));
  }
}
