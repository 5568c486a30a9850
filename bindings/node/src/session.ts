import { type CallOptions, call, sessionHandle } from './calls.js';
import { RdpError, hasCode } from './error.js';
import { type Frame, newestFrame } from './frame.js';
import { Operations, logs } from './generated/operations.js';
import type { ConnectOptions, Event, EventKind, LogLevel, LogRecord, RunOptions, RunResult } from './generated/types.js';
import type { Handle } from './native.js';
import { bind } from './values.js';

const A_DAY_MS = 86_400_000;
const POLL_MS = 60_000;

/** Node ends the process for a rejection that nobody awaits yet. This one waits until its iterator is first read. */
function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => undefined);
  return promise;
}

/** A remote desktop. Any number of callers may use it at once. */
export class Session extends Operations implements AsyncDisposable {
  /** The newest picture of the desktop. It copies no pixels. */
  async frame(): Promise<Frame> {
    return newestFrame(this.source() as Handle);
  }

  /** The events after number `since`, or from this call on, until the session ends. */
  events(options: CallOptions & { kind?: EventKind; since?: number } = {}): AsyncGenerator<Event, void> {
    const start = options.since ?? awaitedLater(this.info().then((info) => info.eventSeq));
    return this.#eventsAfter(start, options);
  }

  async *#eventsAfter(start: number | Promise<number>, options: CallOptions): AsyncGenerator<Event, void> {
    let since = await start;
    for (;;) {
      try {
        const event = await this.waitForEvent({ ...options, since, timeoutMs: A_DAY_MS });
        since = event.seq;
        yield event;
      } catch (error) {
        if (hasCode(error, 'not_connected')) return;
        if (!hasCode(error, 'timeout')) throw error;
      }
    }
  }

  /**
   * Runs a command, and gives its output as it comes. The last item has the exit code. Leaving the loop early, or
   * aborting, kills the command.
   */
  async *stream(command?: string, options: Omit<RunOptions, 'command' | 'mode'> = {}): AsyncGenerator<RunResult, void> {
    const { pid } = await this.run({ watchMs: 0, ...options, command, mode: 'stream' });
    let isRunning = true;
    try {
      while (isRunning) {
        const state = await this.processes.poll(pid, { waitMs: POLL_MS, signal: options.signal });
        isRunning = state.state === 'running';
        if (state.stdout || state.stderr || !isRunning) yield state;
      }
    } catch (error) {
      // Without an agent it cannot be killed, and trying would only hide why.
      isRunning &&= hasCode(error, 'cancelled');
      if (!(error instanceof RdpError)) throw error;
      // A poll is safe to repeat, but the command has run.
      const fields = { code: error.code, message: error.message, details: { ...error.details, pid } };
      throw new RdpError({ ...fields, delivery: 'delivered' }, 'cause' in error ? { cause: error.cause } : undefined);
    } finally {
      if (isRunning) await this.processes.kill(pid);
    }
  }

  /** Has the trace show the calls that `work` makes under a name. */
  async step<T>(name: string, work: () => Promise<T>): Promise<T> {
    await this.beginStep(name);
    try {
      return await work();
    } finally {
      await this.endStep();
    }
  }

  /** Closes the session at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Connects, and resolves once the logon is confirmed and the desktop is painted. */
export function connect(options: ConnectOptions): Promise<Session>;
export function connect(host: string, options?: Omit<ConnectOptions, 'host'>): Promise<Session>;
export async function connect(...args: unknown[]): Promise<Session> {
  const handle = await call<Handle>(null, 'connect', bind(['host'], args), sessionHandle);
  return new Session(() => handle);
}

/** The log of every session in this process, until the signal aborts. It keeps the process alive meanwhile. */
export function followLog(level: LogLevel, options: CallOptions = {}): AsyncGenerator<LogRecord, void> {
  const started = awaitedLater(logs.setLevel(level));
  return (async function* () {
    await started;
    try {
      for (;;) yield* (await logs.read({ ...options, timeoutMs: A_DAY_MS })).records;
    } catch (error) {
      if (!hasCode(error, 'cancelled')) throw error;
    } finally {
      await logs.setLevel('off');
    }
  })();
}
