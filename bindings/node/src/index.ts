/// <reference lib="esnext.disposable" preserve="true" />

export type { Automation } from './compat/automation.js';
export { type ClickAtResult, type LocateRequest, RdpSession, type RdpSessionOptions } from './compat/session.js';
export type { CallOptions } from './calls.js';
export { RdpError } from './error.js';
export type { Frame } from './frame.js';
export type * from './generated/operations.js';
export { hosts, logs, models, ocr, trace } from './generated/operations.js';
export type * from './generated/types.js';
export type { AnyLocator } from './group.js';
export { Session, connect, followLog } from './session.js';
