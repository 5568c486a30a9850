import type * as types from '../generated/types.js';
import type { Session } from '../session.js';

/** agent-rdp falls back to the real mouse and keyboard without being asked. */
const INPUT = { input: 'allowed' } as const;

type Acted = Promise<types.UiAction>;

/** agent-rdp's UI automation calls. They give this library's results. */
export class Automation {
  readonly #session: Session;

  /** @internal */
  constructor(session: Session) {
    this.#session = session;
  }

  snapshot(options?: types.UiSnapshotOptions): Promise<types.Snapshot> {
    return this.#session.ui.snapshot(options);
  }

  focused(): Promise<types.Element | null> {
    return this.#session.ui.focused();
  }

  get(selector: string): Promise<types.Element> {
    return this.#session.element(selector).find();
  }

  click(selector: string, options: { doubleClick?: boolean } = {}): Acted {
    return this.#session.element(selector).click({ ...INPUT, count: options.doubleClick ? 2 : 1 });
  }

  fill(selector: string, text: string): Acted {
    return this.#session.element(selector).fill(text, INPUT);
  }

  clear(selector: string): Acted {
    return this.#session.element(selector).clear(INPUT);
  }

  focus(selector: string): Acted {
    return this.#session.element(selector).focus(INPUT);
  }

  select(selector: string, options: { item?: string } = {}): Acted {
    return this.#session.element(selector).select({ ...INPUT, ...options });
  }

  toggle(selector: string, options: { state?: 'on' | 'off' } = {}): Acted {
    const element = this.#session.element(selector);
    if (options.state === undefined) return element.toggle(INPUT);
    return options.state === 'on' ? element.check(INPUT) : element.uncheck(INPUT);
  }

  expand(selector: string): Acted {
    return this.#session.element(selector).expand(INPUT);
  }

  collapse(selector: string): Acted {
    return this.#session.element(selector).collapse(INPUT);
  }

  contextMenu(selector: string): Acted {
    return this.#session.element(selector).contextMenu(INPUT);
  }

  scroll(selector: string, options: { direction?: types.Direction; amount?: number } = {}): Acted {
    return this.#session.element(selector).scroll({ ...INPUT, direction: 'down', ...options });
  }

  /** `timeout` is in milliseconds. */
  waitFor(selector: string, options: { timeout?: number; state?: types.ElementState | 'gone' } = {}): Promise<types.Element | null> {
    const { timeout = 30_000, state = 'visible' } = options;
    return this.#session.element(selector).waitFor(state === 'gone' ? 'hidden' : state, { timeoutMs: timeout });
  }

  /** Leaves the command to run, unless `wait` is set. */
  run(command: string, options: Omit<types.RunOptions, 'command' | 'mode'> & { wait?: boolean } = {}): Promise<types.RunResult> {
    const { wait, ...own } = options;
    return this.#session.run(command, { ...own, mode: wait ? 'wait' : 'detach' });
  }

  status(): Promise<types.AgentStatus> {
    return this.#session.agent.status();
  }

  listWindows(): Promise<types.Window[]> {
    return this.#session.windows.list();
  }

  focusWindow(selector: string): Acted {
    return this.#session.window(selector).focus();
  }

  /** This and those below mean the foreground window by default. */
  maximizeWindow(selector?: string): Acted {
    return this.#session.window({ selector }).maximize();
  }

  minimizeWindow(selector?: string): Acted {
    return this.#session.window({ selector }).minimize();
  }

  restoreWindow(selector?: string): Acted {
    return this.#session.window({ selector }).restore();
  }

  closeWindow(selector?: string): Acted {
    return this.#session.window({ selector }).close();
  }
}
