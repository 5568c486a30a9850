// The calls of agent-rdp's Node API, so that a script written for it needs only a new import.

import { call, sessionHandle } from '../calls.js';
import { RdpError, hasCode } from '../error.js';
import type { Locator } from '../generated/operations.js';
import type * as types from '../generated/types.js';
import type { Handle } from '../native.js';
import { Session } from '../session.js';
import { bind, isPlainObject } from '../values.js';
import { Automation } from './automation.js';
import { CompatibleMouse, Scroll } from './mouse.js';

export interface RdpSessionOptions {
  /** A name, which `getInfo` gives back. The session lives in this process, and no other can reach it. */
  session?: string;
  /** Serves the viewer at this port once connected. 0 serves none. */
  streamPort?: number;
}

export interface LocateRequest extends Omit<types.LocateQuery, 'text'> {
  /** The text to find. */
  text?: string;
  /** Gives every line instead. */
  all?: boolean;
  /** Clicks the one match. */
  click?: 'left' | 'right' | 'double';
  /** How long to wait for a match. By default not at all. */
  waitMs?: number;
}

/** A refusal is a result here, as it is in agent-rdp. */
export type ClickAtResult = types.ClickedAt & { clicked: boolean; reason?: string };

/** A session that is made first and connected later, with agent-rdp's calls beside this library's own. */
export class RdpSession extends Session {
  override readonly mouse: CompatibleMouse = new CompatibleMouse(this.source);
  readonly scroll: Scroll = new Scroll(this.mouse);
  readonly automation: Automation = new Automation(this);
  readonly #name: string;
  readonly #current: { handle?: Handle };
  readonly #streamPort: number | undefined;
  #streamUrl: string | null = null;

  constructor(options: RdpSessionOptions = {}) {
    const current: { handle?: Handle } = {};
    super(() => {
      if (current.handle) return current.handle;
      throw new RdpError({ code: 'not_connected', message: 'the session has not been connected', hint: 'Call connect' });
    });
    this.#name = options.session ?? 'default';
    this.#current = current;
    this.#streamPort = options.streamPort;
  }

  /** Connects, in place of any earlier connection. `enableWinAutomation` also starts the agent. */
  async connect(options: types.ConnectOptions & { enableWinAutomation?: boolean }): Promise<types.SessionInfo> {
    const { enableWinAutomation, ...own } = options;
    await this.close();
    this.#current.handle = await call<Handle>(null, 'connect', own, sessionHandle);
    if (this.#streamPort) this.#streamUrl = (await this.viewer.start({ port: this.#streamPort })).streamUrl;
    if (enableWinAutomation) await this.agent.start({ signal: options.signal });
    return this.info();
  }

  override async close(): Promise<void> {
    this.#streamUrl = null;
    if (this.#current.handle) await super.close();
  }

  /** The viewer's WebSocket with its token, while there is one. Its messages are this library's own. */
  getStreamUrl(): string | null {
    return this.#streamUrl;
  }

  /** The same as `close`. */
  disconnect(): Promise<void> {
    return this.close();
  }

  /** `info`, with the session's name and state. */
  async getInfo(): Promise<types.SessionInfo & { name: string; state: 'connected' | 'disconnected' }> {
    const info = await this.info();
    return { ...info, name: this.#name, state: info.connected ? 'connected' : 'disconnected' };
  }

  /** Without a path, the result also has the file as `base64`. */
  override async screenshot(...args: unknown[]): Promise<types.Screenshot & { readonly base64: string | undefined }> {
    const shot = await super.screenshot(bind(['path'], args));
    const base64 = { get: (): string | undefined => shot.data?.toString('base64'), enumerable: shot.data !== null };
    return Object.defineProperty(shot, 'base64', base64) as typeof shot & { base64: string | undefined };
  }

  /** With a text, a locator. With one object, agent-rdp's search, which gives the matches and may click the only one. */
  override locate(text: string, query?: Omit<types.LocateQuery, 'text'>): Locator;
  override locate(request: LocateRequest): Promise<types.Match[]>;
  override locate(first: string | LocateRequest, query?: Omit<types.LocateQuery, 'text'>): Locator | Promise<types.Match[]> {
    return isPlainObject(first) ? this.#search(first) : super.locate(first as string, query);
  }

  async #search({ all, click, waitMs = 0, text = '', ...query }: LocateRequest): Promise<types.Match[]> {
    if (all) return this.readLines({ region: query.region });
    const locator = super.locate(text, query);
    if (click) {
      const how = { button: click === 'right' ? 'right' : 'left', count: click === 'double' ? 2 : 1 } as const;
      return [(await locator.click({ ...how, timeoutMs: waitMs })).target];
    }
    if (waitMs > 0) await super.locate(text, { index: 0, ...query }).find({ timeoutMs: waitMs });
    return locator.all();
  }

  /** If the point could mean several things, `clicked` is false and nothing was sent. */
  override async clickAt(...args: unknown[]): Promise<ClickAtResult> {
    const options = bind(['x', 'y'], args) as unknown as types.ClickAtOptions;
    try {
      return { ...(await super.clickAt(options)), clicked: true };
    } catch (error) {
      if (!hasCode(error, 'ambiguous_target', 'measurements_disagree')) throw error;
      const nearby = (error.details.candidates ?? []) as types.Rect[];
      const point = { x: options.x, y: options.y };
      const { message: reason, delivery } = error;
      return { clicked: false, reason, delivery, point, target: null, nearby, divergence: null };
    }
  }
}
