import type { Delivery, ErrorCode } from './generated/types.js';

/** What the library says of a failure. */
export interface ErrorFields {
  code: ErrorCode;
  message: string;
  hint?: string | null;
  details?: Record<string, unknown>;
  delivery?: Delivery;
}

/** A failure: its cause, what to do about it, and whether the action reached the remote side. */
export class RdpError extends Error {
  /** A stable name such as `authentication_failed`. */
  readonly code: ErrorCode;
  /** What to do about it. */
  readonly hint: string | null;
  /** Facts for programs, such as the candidates of an ambiguous target. */
  readonly details: Record<string, unknown>;
  /** How far the action got. */
  readonly delivery: Delivery;
  /** Whether repeating the call cannot apply anything twice. */
  readonly safeToRetry: boolean;

  /** An error with a `cause` is a call that its signal aborted, and is named `AbortError` as in Node's own APIs. */
  constructor(fields: ErrorFields, options?: ErrorOptions) {
    const summary = fields.hint ? `${fields.message}. ${fields.hint}` : fields.message;
    const callLog = (fields.details?.callLog ?? []) as string[];
    super([summary, ...callLog].join('\n  '), options);
    this.name = options ? 'AbortError' : 'RdpError';
    this.code = fields.code;
    this.hint = fields.hint ?? null;
    this.details = fields.details ?? {};
    this.delivery = fields.delivery ?? 'not_delivered';
    this.safeToRetry = this.delivery === 'not_delivered';
  }
}

export function invalid(message: string): RdpError {
  return new RdpError({ code: 'invalid_request', message });
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is RdpError {
  return error instanceof RdpError && codes.includes(error.code);
}
