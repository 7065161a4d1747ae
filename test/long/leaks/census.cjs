// Loaded ahead of the leader. On SIGUSR2 it collects garbage, and prints a count of what the process still holds.
const EventEmitter = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const v8 = require('node:v8');

delete process.env.NODE_OPTIONS;
v8.setFlagsFromString('--expose-gc');
const collect = require('node:vm').runInNewContext('gc');

/** Whatever has been listened to, held weakly. */
let sources = [];
const known = new WeakSet();
for (const [prototype, name] of [
  [EventEmitter.prototype, 'on'],
  [EventEmitter.prototype, 'addListener'],
  [EventTarget.prototype, 'addEventListener'],
]) {
  const original = prototype[name];
  prototype[name] = function listen(...args) {
    if (!known.has(this)) sources.push(new WeakRef(this));
    known.add(this);
    return original.apply(this, args);
  };
}

function listenersOf(source) {
  const names = source?.eventNames?.() ?? (source ? ['abort'] : []);
  return names.reduce((sum, name) => sum + EventEmitter.getEventListeners(source, name).length, 0);
}

async function census() {
  // Finalizers run between collections, and let go of more.
  for (let round = 0; round < 3; round++) {
    collect();
    await sleep(50);
    sources = sources.filter((source) => source.deref());
    await sleep(0);
  }
  collect();
  const data = v8.getHeapSpaceStatistics().filter((space) => !space.space_name.includes('code'));
  const { external, rss } = process.memoryUsage();
  const timer = setTimeout(() => {});
  return {
    heapBytes: data.reduce((sum, space) => sum + space.space_used_size, external),
    residentBytes: rss,
    listeners: sources.reduce((sum, source) => sum + listenersOf(source.deref()), 0),
    timers: v8.queryObjects(timer.constructor, { format: 'count' }),
  };
}

process.on('SIGUSR2', () => void census().then((counts) => console.log(`census ${JSON.stringify(counts)}`)));
