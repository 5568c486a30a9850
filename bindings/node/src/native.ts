// The C library: finding it, its signatures, and its errors as exceptions.

import { fileURLToPath } from 'node:url';

import koffi from 'koffi';

import { type ErrorFields, RdpError } from './error.js';
import { fromJson } from './values.js';

const ABI_VERSION = 1;
const FAILED = 1;

function load(): ReturnType<typeof koffi.load> {
  const name = process.platform === 'win32' ? 'rdp.dll' : `librdp${process.platform === 'darwin' ? '.dylib' : '.so'}`;
  const packed = new URL(`../native/${process.platform}-${process.arch}/${name}`, import.meta.url);
  const path = process.env.RDP_LIBRARY || fileURLToPath(packed);
  try {
    return koffi.load(path);
  } catch (cause) {
    throw new Error(`could not load ${path}: install the package for this system, or set RDP_LIBRARY`, { cause });
  }
}

const library = load();
const Bytes = koffi.struct({ data: 'const uint8_t *', length: 'size_t' });
const text = 'const char *';
const ErrorInfo = koffi.struct({
  size: 'size_t',
  code: text,
  message: text,
  hint: text,
  delivery: text,
  json: text,
  safe: 'bool',
});
const FrameInfo = koffi.struct({
  size: 'size_t',
  pixels: 'void *',
  width: 'uint32_t',
  height: 'uint32_t',
  seq: 'uint64_t',
  ageSeconds: 'double',
  damage: 'void *',
  damageCount: 'size_t',
});
export const FRAME_INFO_SIZE = koffi.sizeof(FrameInfo);

const handle = 'uint64_t';
const pointer = 'void *';

function declare(name: string, ...parameters: Parameters<typeof koffi.out>[0][]): ReturnType<typeof library.func> {
  return library.func(`rdp_${name}`, 'int32_t', parameters);
}

export const rdp = {
  checkAbi: declare('check_abi', 'uint32_t', pointer),
  queueNew: declare('queue_new', pointer, pointer),
  queueNext: declare('queue_next', handle, 'int32_t', pointer, pointer),
  submit: declare('submit', handle, handle, text, text, koffi.pointer(Bytes), 'size_t', pointer, pointer),
  submitClick: declare('submit_click', handle, handle, 'int32_t', 'int32_t', pointer, pointer),
  cancel: declare('cancel', handle, pointer),
  resultJson: declare('result_json', handle, koffi.out(koffi.pointer(text)), pointer),
  resultAttachment: declare('result_attachment', handle, 'size_t', koffi.out(koffi.pointer(Bytes)), pointer),
  resultFrame: declare('result_frame', handle, pointer, pointer),
  resultSession: declare('result_session', handle, pointer, pointer),
  resultFree: declare('result_free', handle),
  sessionFrame: declare('session_frame', handle, pointer, pointer),
  sessionFree: declare('session_free', handle),
  frameRead: declare('frame_read', handle, koffi.inout(koffi.pointer(FrameInfo)), pointer),
  frameHash: declare('frame_hash', handle, pointer, pointer),
  frameFree: declare('frame_free', handle),
  errorRead: declare('error_read', handle, koffi.inout(koffi.pointer(ErrorInfo))),
  errorFree: declare('error_free', handle),
};

/** Reads an error, and frees it. */
export function takeError(error: bigint): ErrorFields {
  const info = { size: koffi.sizeof(ErrorInfo), json: '' };
  rdp.errorRead(error, info);
  rdp.errorFree(error);
  return fromJson(JSON.parse(info.json)) as ErrorFields;
}

const errorOut = new BigUint64Array(1);
const valueOut = new BigUint64Array(1);

/** Calls a function whose last argument receives an error, and throws that. */
export function check(call: (...args: unknown[]) => number, ...args: unknown[]): void {
  if (call(...args, errorOut) === FAILED) throw new RdpError(takeError(errorOut[0] as bigint));
}

/** Calls a function that gives one 64-bit value. */
export function produce(call: (...args: unknown[]) => number, ...args: unknown[]): bigint {
  check(call, ...args, valueOut);
  return valueOut[0] as bigint;
}

/** The library's own memory, which is valid only while its handle is. */
export function view(address: unknown, length: number): ArrayBuffer {
  return length === 0 ? new ArrayBuffer(0) : koffi.view(address, length);
}

const finalizers = new FinalizationRegistry<() => void>((free) => free());

/** Frees a native handle once nothing refers to this any more. */
export class Handle {
  constructor(
    readonly value: bigint,
    free: (handle: bigint) => void,
  ) {
    finalizers.register(this, free.bind(null, value));
  }
}

check(rdp.checkAbi, ABI_VERSION);
