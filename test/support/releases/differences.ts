import { expect } from 'vitest';

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
const brief = (value: unknown) => (JSON.stringify(value) ?? 'nothing').slice(0, 300);

function matches(value: unknown, wanted: unknown): boolean {
  try {
    expect(value).toEqual(wanted);
    return true;
  } catch {
    return false;
  }
}

/**
 * Where an answer no longer holds what a release's held. Objects may gain fields, and the rows of a CSV table may gain
 * columns at their end. `corrected` has the places that must now have another value, and loses each one that is met.
 */
export function differences(was: unknown, now: unknown, corrected = new Map<string, unknown>(), at = ''): string[] {
  if (corrected.has(at)) {
    const wanted = corrected.get(at);
    corrected.delete(at);
    return matches(now, wanted) ? [] : [`${at}: is corrected to ${brief(wanted)}, and is now ${brief(now)}`];
  }
  if (!isObject(was) || !isObject(now) || Array.isArray(was) !== Array.isArray(now)) {
    return was === now ? [] : [`${at}: was ${brief(was)}, and is now ${brief(now)}`];
  }
  if (Array.isArray(was) && was.length !== now.length && !/^csv\.\d+$/.test(at)) {
    return [`${at}: had ${was.length} items, and now has ${brief(now.length)}: ${brief(now)}`];
  }
  return Object.keys(was).flatMap((key) => differences(was[key], now[key], corrected, at ? `${at}.${key}` : key));
}
