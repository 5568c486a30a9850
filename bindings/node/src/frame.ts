import type { Rect } from './generated/types.js';
import { FRAME_INFO_SIZE, Handle, check, produce, rdp, view } from './native.js';

/** A rectangle in the library is x, y, width and height, as 32-bit numbers. */
const RECT_FIELDS = 4;
const RECT_BYTES = RECT_FIELDS * Uint32Array.BYTES_PER_ELEMENT;

interface Info {
  pixels: unknown;
  width: number;
  height: number;
  seq: number;
  ageSeconds: number;
  damage: unknown;
  damageCount: number;
}

function read(frame: bigint): Info {
  const info = { size: FRAME_INFO_SIZE };
  check(rdp.frameRead, frame, info);
  return info as unknown as Info;
}

/** A picture of the desktop. It never changes, and it outlives its session. */
export class Frame {
  /** The width in pixels. */
  readonly width: number;
  /** The height in pixels. */
  readonly height: number;
  /** Goes up by one each time pixels change. */
  readonly seq: number;
  /** Boxes around what changed since the frame before, or since the one that `waitForChange` was given. */
  readonly damage: Rect[] = [];
  readonly #handle: Handle;
  /** Made at once, because it is what tells the garbage collector how large a frame is. */
  readonly #shared: ArrayBuffer;
  readonly #appeared: number;
  #pixels: Buffer | undefined;

  /** @internal */
  constructor(frame: bigint, info = read(frame)) {
    this.#handle = new Handle(frame, rdp.frameFree);
    this.width = info.width;
    this.height = info.height;
    this.seq = info.seq;
    this.#shared = view(info.pixels, info.width * info.height * 4);
    this.#appeared = performance.now() - info.ageSeconds * 1000;
    const numbers = new Uint32Array(view(info.damage, info.damageCount * RECT_BYTES));
    for (let at = 0; at < numbers.length; at += RECT_FIELDS) {
      const [x = 0, y = 0, width = 0, height = 0] = numbers.subarray(at, at + RECT_FIELDS);
      this.damage.push({ x, y, width, height });
    }
  }

  /** Opaque RGBA, top row first. It is copied when it is first asked for, since a Buffer cannot be read-only. */
  get pixels(): Buffer {
    return (this.#pixels ??= Buffer.from(this.#shared.slice(0)));
  }

  /** A hash of the size and pixels, as 16 hexadecimal digits. It is not cryptographic. */
  get hash(): string {
    return produce(rdp.frameHash, this.#handle.value).toString(16).padStart(16, '0');
  }

  /** How many milliseconds ago this picture appeared. */
  get ageMs(): number {
    return performance.now() - this.#appeared;
  }
}

const newest = new WeakMap<Handle, WeakRef<Frame>>();

/** While the screen stays the same, so does the object. */
export function newestFrame(session: Handle): Frame {
  const handle = produce(rdp.sessionFrame, session.value);
  const info = read(handle);
  const last = newest.get(session)?.deref();
  if (last?.seq === info.seq) {
    rdp.frameFree(handle);
    return last;
  }
  const frame = new Frame(handle, info);
  newest.set(session, new WeakRef(frame));
  return frame;
}
