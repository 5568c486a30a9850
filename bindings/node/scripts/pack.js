// Fills the package for an install from source: compiles the TypeScript, and builds the native library and the agents.

import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';

import { compile, repository, root, stdio } from './compile.js';

compile();
const native = join(root, 'native', `${process.platform}-${process.arch}`);
rmSync(native, { recursive: true, force: true });
execFileSync('cargo', ['xtask', 'native', native], { cwd: repository, stdio });
