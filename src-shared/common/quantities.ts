// Reads the times, sizes and rates that people type, everywhere. Each reader gives undefined for any other text.

/** A unit is `factor` times ten to the `power`. The power is applied to the digits, so that 0.07 s is exact. */
type Units = Record<string, readonly [power: number, factor?: number]>;

const NUMBER = String.raw`\d+(?:\.\d*)?|\.\d+`;
const QUANTITY = new RegExp(String.raw`^(${NUMBER})\s*([^\s\d.]*)$`);
const BARE_NUMBER = new RegExp(`^(?:${NUMBER})$`);
const BETWEEN_PARTS = /(?<=\p{L})\s*(?=[\d.])/u;

// There are two micro signs: the Latin-1 one, and the Greek letter.
const timeUnits: Units = {
  ns: [0],
  us: [3],
  µs: [3],
  μs: [3],
  ms: [6],
  s: [9],
  m: [9, 60],
  min: [9, 60],
  h: [9, 3600],
  d: [9, 86_400],
};

function prefixed(prefixes: Units, names: readonly string[]): Units {
  return Object.fromEntries(
    Object.entries(prefixes).flatMap(([prefix, size]) => names.map((name) => [prefix + name, size])),
  );
}

const binaryPrefixes: Units = { k: [0, 2 ** 10], m: [0, 2 ** 20], g: [0, 2 ** 30], t: [0, 2 ** 40] };
const byteUnits: Units = { '': [0], b: [0], ...prefixed(binaryPrefixes, ['', 'b', 'ib']) };
const gbpsUnits = prefixed({ '': [-9], k: [-6], M: [-3], G: [0], T: [3] }, ['b/s', 'bps', 'bit/s']);
const operationUnits = prefixed({ '': [0], k: [3], M: [6], G: [9] }, ['op/s']);

function read(text: string, units: Units): number | undefined {
  const [, digits, name = ''] = QUANTITY.exec(text.trim()) ?? [];
  const unit = digits !== undefined && Object.hasOwn(units, name) ? units[name] : undefined;
  return unit && finite(Number(`${digits}e${unit[0]}`) * (unit[1] ?? 1));
}

function finite(amount: number): number | undefined {
  return Number.isFinite(amount) ? amount : undefined;
}

/** Undefined for a fraction, unless it is only the error of floating point. */
export function wholeOf(amount = Number.NaN): number | undefined {
  const whole = Math.round(amount);
  return Number.isSafeInteger(whole) && Math.abs(amount - whole) <= whole * Number.EPSILON * 2 ? whole : undefined;
}

/** Such as 20us, 1.5 s or 1h 30m. It takes no capitals, since an age of 6M may mean months. */
export function readTimeNs(text: string): number | undefined {
  return finite(text.split(BETWEEN_PARTS).reduce((ns, part) => ns + (read(part, timeUnits) ?? Number.NaN), 0));
}

/** A time within a run. It may be in capitals, and a bare number is seconds, as in perftest. */
export function readRunTimeNs(text: string): number | undefined {
  return readTimeNs(BARE_NUMBER.test(text.trim()) ? `${text}s` : text.toLowerCase());
}

/** Such as 512, 64k, 64 KB or 1.5 MiB. Sizes are binary however they are spelled, as in perftest. */
export function readBytes(text: string): number | undefined {
  return wholeOf(read(text.toLowerCase(), byteUnits));
}

/** Such as 90Gb/s or 500 Mbps. Case matters, since GB/s is not Gb/s. */
export function readGbps(text: string): number | undefined {
  return read(text, gbpsUnits);
}

export function readOpsPerSecond(text: string): number | undefined {
  return read(text, operationUnits);
}

export function readNumber(text: string): number | undefined {
  return read(text, { '': [0] });
}

/** 95% is 0.95. */
export function readPercentage(text: string): number | undefined {
  return read(text, { '%': [-2] });
}
