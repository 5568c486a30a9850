// Telling a trace which line of the user's script has made a call.

import { dirname, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

import type { Fields } from './values.js';

const OUR_FOLDER = dirname(fileURLToPath(import.meta.url)) + sep;
/** The file and the line in a stack's `at name (file:line:column)` or `at file:line:column`. */
const PLACE = /^\s+at (?:async )?(?:[^(/\\]* \()?(.+):(\d+):\d+\)?$/;

/** Looking costs more than a click, so it is done only once some session of this process keeps a trace. */
let isWanted = false;

export function wantsSource(): boolean {
  return isWanted;
}

/** The parameters with the caller's file and line, if anything is traced. */
export function withSource(operation: string, parameters: Fields): Fields {
  isWanted ||= operation === 'connect' && Boolean(parameters.trace);
  if (!isWanted) return parameters;
  for (const frame of new Error().stack?.split('\n') ?? []) {
    const [, place, line] = PLACE.exec(frame) ?? [];
    const file = place?.startsWith('file:') ? fileURLToPath(place) : place;
    if (file && !file.startsWith(OUR_FOLDER) && !file.startsWith('node:')) {
      return { ...parameters, calledFrom: `${file}:${line}` };
    }
  }
  return parameters;
}
