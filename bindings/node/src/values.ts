// Between JavaScript's conventions and the library's JSON: names, milliseconds and bytes.

import { fileURLToPath } from 'node:url';

import { invalid } from './error.js';
import { MAPS, SECONDS } from './generated/fields.js';

export type Fields = Record<string, unknown>;

function remembering(convert: (name: string) => string): (name: string) => string {
  const known = new Map<string, string>();
  return (name) => known.get(name) ?? (known.set(name, convert(name)).get(name) as string);
}

const snakeCase = remembering((name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
const camelCase = remembering((name) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()));

export function isPlainObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Positional arguments by their names, together with the object of options that may follow any number of them. */
export function bind(names: readonly string[], args: readonly unknown[]): Fields {
  const fields: Fields = {};
  for (const [index, argument] of args.entries()) {
    const name = names[index];
    if (isPlainObject(argument) && !(name === 'region' && 'width' in argument) && !(name === 'call' && !(name in argument))) {
      Object.assign(fields, argument);
    } else if (name !== undefined) {
      fields[name] = argument;
    } else if (argument !== undefined) {
      throw invalid(`argument ${index + 1} should be an object of options`);
    }
  }
  return fields;
}

export function toJson(value: unknown, attachments: Uint8Array[], name = 'an argument'): unknown {
  if (typeof value === 'number' ? !Number.isFinite(value) : ['bigint', 'function', 'symbol'].includes(typeof value)) {
    throw invalid(`${name} cannot be ${typeof value === 'number' ? value : `a ${typeof value}`}`);
  }
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return { attachment: attachments.push(value) - 1 };
  if (value instanceof URL) return fileURLToPath(value);
  if (Array.isArray(value)) return value.map((item) => toJson(item, attachments, name));
  const fields: Fields = {};
  for (const [key, item] of Object.entries(value)) {
    const field = snakeCase(key);
    if (item === undefined) continue;
    if (SECONDS.has(field)) throw invalid(`${key} is called ${key}Ms here, and is in milliseconds`);
    if (field.endsWith('_ms') && SECONDS.has(field.slice(0, -3))) {
      fields[field.slice(0, -3)] = toJson(typeof item === 'number' ? item / 1000 : item, attachments, key);
    } else {
      const asGiven = item instanceof Map ? Object.fromEntries(item) : item;
      fields[field] = MAPS.has(field) ? asGiven : toJson(item, attachments, key);
    }
  }
  return fields;
}

export function fromJson(value: unknown, attachment?: (index: number) => Buffer): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => fromJson(item, attachment));
  if (attachment && 'attachment' in value) return attachment(value.attachment as number);
  const fields: Fields = {};
  for (const [key, item] of Object.entries(value)) {
    if (SECONDS.has(key)) {
      fields[`${camelCase(key)}Ms`] = typeof item === 'number' ? item * 1000 : item;
    } else {
      fields[camelCase(key)] = fromJson(item, attachment);
    }
  }
  return fields;
}
