import { Mouse } from '../generated/operations.js';
import type { Action, MouseClickOptions, MouseDragOptions, MouseScrollOptions, Point } from '../generated/types.js';
import { bind } from '../values.js';

type DragOptions = Omit<MouseDragOptions, 'path'>;

/** The mouse, with agent-rdp's calls too. */
export class CompatibleMouse extends Mouse {
  rightClick(options: MouseClickOptions): Promise<Action> {
    return this.click({ ...options, button: 'right' });
  }

  doubleClick(options: MouseClickOptions): Promise<Action> {
    return this.click({ ...options, count: 2 });
  }

  override drag(path: readonly Point[], options?: DragOptions): Promise<Action>;
  override drag(options: MouseDragOptions | (DragOptions & { from: Point; to: Point })): Promise<Action>;
  override async drag(...args: unknown[]): Promise<Action> {
    const { from, to, ...options } = bind(['path'], args);
    return super.drag({ path: [from, to] as Point[], ...options });
  }
}

type ScrollOptions = Omit<MouseScrollOptions, 'direction'>;

/** The wheel: three notches by default, at `x` and `y` or in the middle of the screen. */
export class Scroll {
  readonly #mouse: Mouse;

  /** @internal */
  constructor(mouse: Mouse) {
    this.#mouse = mouse;
  }

  up(options?: ScrollOptions): Promise<Action> {
    return this.#mouse.scroll('up', options);
  }

  down(options?: ScrollOptions): Promise<Action> {
    return this.#mouse.scroll('down', options);
  }

  left(options?: ScrollOptions): Promise<Action> {
    return this.#mouse.scroll('left', options);
  }

  right(options?: ScrollOptions): Promise<Action> {
    return this.#mouse.scroll('right', options);
  }
}
