// Starting operations, and settling their promises as they complete.

import { RdpError, invalid } from './error.js';
import { Frame } from './frame.js';
import { Handle, check, produce, rdp, takeError, view } from './native.js';
import { withSource } from './source.js';
import { type Fields, fromJson, toJson } from './values.js';

const OK = 0;
/** `process.exit()` waits for the thread that waits on the queue, so that never waits long. */
const WAIT_MS = 100;
/** How long calls that complete at once may follow each other before timers and I/O get a turn. */
const TURN_MS = 1;

/** What every operation takes. */
export interface CallOptions {
  /** Cancels the call, which releases any key or button that it holds down. */
  signal?: AbortSignal;
}

/** Turns a result's handle into a value. */
export type Convert = (result: bigint) => unknown;

interface Pending {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  convert: Convert;
  signal: AbortSignal | undefined;
  cancel(): void;
  /** Keeps the session from being collected under its call. */
  session: Handle | null;
}

const pending = new Map<bigint, Pending>();
/** Each holds an `rdp_completion`: the call's id, its result and its error. The waiting thread has its own. */
const polledCompletion = new BigUint64Array(3);
const awaitedCompletion = new BigUint64Array(3);
let queue: bigint | undefined;
let isWaiting = false;
/** Set while `collect` is scheduled. */
let turnEnds: number | undefined;

export function call<T>(session: Handle | null, operation: string, fields: Fields, convert: Convert): Promise<T> {
  return new Promise((resolve) => {
    const { signal, ...parameters } = fields as CallOptions;
    if (signal != null && typeof signal.addEventListener !== 'function') throw invalid('signal is not an AbortSignal');
    if (signal?.aborted) {
      throw new RdpError({ code: 'cancelled', message: 'the call was cancelled' }, { cause: signal.reason });
    }
    const attachments: Uint8Array[] = [];
    const json = JSON.stringify(toJson(withSource(operation, parameters), attachments));
    const views = attachments.length === 0 ? null : attachments.map((data) => ({ data, length: data.length }));
    queue ??= produce(rdp.queueNew);
    const id = produce(rdp.submit, queue, session?.value ?? 0, operation, json, views, attachments.length);
    resolve(outcome(id, session, convert, signal));
  });
}

/** `mouse.click` with its defaults, for which JSON would cost several times the click. */
export function click<T>(session: Handle | null, x: number, y: number): Promise<T> {
  queue ??= produce(rdp.queueNew);
  const id = produce(rdp.submitClick, queue, session?.value ?? 0, x, y);
  const action = { delivery: 'delivered' } as T;
  if (id !== 0n) return outcome(id, session, () => action);
  return hasTurn() ? Promise.resolve(action) : new Promise((resolve) => setImmediate(resolve, action));
}

function outcome<T>(id: bigint, session: Handle | null, convert: Convert, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = (): void => void rdp.cancel(id, null);
    signal?.addEventListener('abort', cancel);
    pending.set(id, { resolve: resolve as Pending['resolve'], reject, convert, signal, cancel, session });
    // Input has often completed by now.
    if (hasTurn()) settleCompleted();
  });
}

/** Whether a call may still settle at once. Either way, `collect` is scheduled. */
function hasTurn(): boolean {
  const now = performance.now();
  if (turnEnds === undefined) setImmediate(collect);
  turnEnds ??= now + TURN_MS;
  return now < turnEnds;
}

function settleCompleted(): void {
  while (pending.size > 0 && rdp.queueNext(queue, 0, polledCompletion, null) === OK) settle(polledCompletion);
}

/** Settles what has completed. One thread of Node's pool waits for the rest, and only then, so the process can exit. */
function collect(): void {
  turnEnds = undefined;
  settleCompleted();
  if (isWaiting || pending.size === 0) return;
  isWaiting = true;
  rdp.queueNext.async(queue, WAIT_MS, awaitedCompletion, null, (_: unknown, status: number) => {
    isWaiting = false;
    if (status === OK) settle(awaitedCompletion);
    collect();
  });
}

function settle(completion: BigUint64Array): void {
  const id = completion[0] as bigint;
  const result = completion[1] as bigint;
  const error = completion[2] as bigint;
  const { resolve, reject, convert, signal, cancel } = pending.get(id) as Pending;
  pending.delete(id);
  signal?.removeEventListener('abort', cancel);
  try {
    if (error !== 0n) {
      const fields = takeError(error);
      if (fields.code === 'cancelled' && signal?.aborted) throw new RdpError(fields, { cause: signal.reason });
      throw new RdpError(fields);
    }
    resolve(convert(result));
  } catch (failure) {
    reject(failure);
  } finally {
    rdp.resultFree(result);
  }
}

export const nothing: Convert = () => undefined;
export const frame: Convert = (result) => new Frame(produce(rdp.resultFrame, result));
export const sessionHandle: Convert = (result) => new Handle(produce(rdp.resultSession, result), rdp.sessionFree);

export function data(field?: string): Convert {
  return (result) => {
    const json = [''];
    check(rdp.resultJson, result, json);
    const value = JSON.parse(json[0] as string);
    return fromJson(field === undefined ? value : value[field], (index) => {
      const bytes = { data: null, length: 0 };
      check(rdp.resultAttachment, result, index, bytes);
      return Buffer.from(view(bytes.data, bytes.length).slice(0));
    });
  };
}
