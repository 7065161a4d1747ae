import { setImmediate } from 'node:timers/promises';

/** More items than should be held at once. */
export type Many<Item> = Iterable<Item> | AsyncIterable<Item>;

const SLICE_MS = 5;
let sliceEndsAtMs = 0;

/** Await this in long loops. Every few milliseconds it lets heartbeats and the window be answered. */
export async function pace(): Promise<void> {
  if (performance.now() < sliceEndsAtMs) return;
  await setImmediate();
  sliceEndsAtMs = performance.now() + SLICE_MS;
}

export async function* paced<Item>(items: Many<Item>): AsyncGenerator<Item> {
  for await (const item of items) {
    yield item;
    await pace();
  }
}
