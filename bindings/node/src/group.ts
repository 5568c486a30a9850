import { type Convert, call, click } from './calls.js';
import type { Handle } from './native.js';
import { wantsSource } from './source.js';
import { type Fields, QUERY, bind } from './values.js';

/** Gives a session's handle, or throws if it has none. */
export type Source = () => Handle | null;

function isInt32(value: unknown): value is number {
  return typeof value === 'number' && (value | 0) === value;
}

/** Operations on one session, and on one target in it if they have one. */
export class Group {
  readonly #source: Source;
  readonly #target: Fields;

  /** @internal */
  constructor(source: Source, target: Fields = {}) {
    this.#source = source;
    this.#target = target;
  }

  protected get source(): Source {
    return this.#source;
  }

  /** `keys` has what a parameter is called in JSON, where the locator has a field of its name. */
  protected call<T>(
    operation: string,
    names: readonly string[],
    args: readonly unknown[],
    convert: Convert,
    keys: Readonly<Record<string, string>> = {},
  ): Promise<T> {
    try {
      const [x, y] = args;
      if (operation === 'mouse.click' && args.length === 2 && isInt32(x) && isInt32(y) && !wantsSource()) {
        return click(this.#source(), x, y);
      }
      const parameters = Object.entries(bind(names, args)).map(([name, value]) => [keys[name] ?? name, value]);
      return call(this.#source(), operation, { ...this.#target, ...Object.fromEntries(parameters) }, convert);
    } catch (error) {
      return Promise.reject(error);
    }
  }
}

/** A locator of any kind. It can also be the argument of another call, as for `within`. */
export class AnyLocator extends Group {
  readonly [QUERY]: Fields;

  /** @internal */
  constructor(source: Source, kind: string, query: Fields) {
    super(source, query);
    this[QUERY] = { [kind]: query };
  }
}
