// Between JavaScript's conventions and the library's JSON: names, milliseconds and bytes.

import { fileURLToPath } from 'node:url';

import { invalid } from './error.js';
import { MAPS, SECONDS } from './generated/fields.js';

export type Fields = Record<string, unknown>;

/** The property under which a locator has its JSON. */
export const QUERY = Symbol('query');

function memoized(convert: (name: string) => string): (name: string) => string {
  const known = new Map<string, string>();
  return (name) => {
    let converted = known.get(name);
    if (converted === undefined) {
      converted = convert(name);
      known.set(name, converted);
    }
    return converted;
  };
}

const snakeCase = memoized((name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
const camelCase = memoized((name) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()));

export function isPlainObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Whether an object is the value of the positional parameter in whose place it stands, and not the options. */
function isValueOf(name: string | undefined, argument: Fields): boolean {
  if (name === 'region') return 'width' in argument;
  return name !== undefined && MAPS.has(name) && !(name in argument);
}

/** Positional arguments by their names, together with the object of options that may follow any number of them. */
export function bind(names: readonly string[], args: readonly unknown[]): Fields {
  const fields: Fields = {};
  for (const [index, argument] of args.entries()) {
    const name = names[index];
    if (isPlainObject(argument) && !isValueOf(name, argument)) {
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
  if (typeof value === 'number' && !Number.isFinite(value)) throw invalid(`${name} cannot be ${value}`);
  if (['bigint', 'function', 'symbol'].includes(typeof value)) throw invalid(`${name} cannot be a ${typeof value}`);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return { attachment: attachments.push(value) - 1 };
  if (value instanceof URL) return fileURLToPath(value);
  if (QUERY in value) return toJson(value[QUERY], attachments, name);
  if (Array.isArray(value)) return value.map((item) => toJson(item, attachments, name));
  const fields: Fields = {};
  for (const [key, item] of Object.entries(value)) {
    const field = snakeCase(key);
    if (item === undefined) continue;
    if (SECONDS.has(field)) throw invalid(`${key} is called ${key}Ms here, and is in milliseconds`);
    const withoutUnit = field.endsWith('_ms') ? field.slice(0, -'_ms'.length) : undefined;
    if (withoutUnit !== undefined && SECONDS.has(withoutUnit)) {
      const seconds = typeof item === 'number' ? item / 1000 : item;
      fields[withoutUnit] = toJson(seconds, attachments, key);
    } else {
      fields[field] = MAPS.has(field) ? mapToJson(item, attachments) : toJson(item, attachments, key);
    }
  }
  return fields;
}

/** The keys of a map are the caller's own, and stay as they are. So do its values, unless they are locators. */
function mapToJson(map: unknown, attachments: Uint8Array[]): unknown {
  const object = map instanceof Map ? Object.fromEntries(map) : map;
  if (!isPlainObject(object)) return object;
  const isLocator = (item: unknown): boolean => typeof item === 'object' && item !== null && QUERY in item;
  const convert = ([key, item]: [string, unknown]): [string, unknown] => {
    return [key, isLocator(item) ? toJson(item, attachments) : item];
  };
  return Object.fromEntries(Object.entries(object).map(convert));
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
