// How figures are written for people, everywhere. Rates are decimal and sizes are binary.

function threeDigits(value: number): string {
  return Math.abs(value) >= 100 ? value.toFixed(0) : String(Number(value.toPrecision(3)));
}

function scaled(value: number, step: number, units: readonly string[]): string {
  let index = 0;
  let rest = value;
  for (; index < units.length - 1 && Math.abs(rest) >= step - 0.5; index++) rest /= step;
  return `${threeDigits(rest)} ${units[index]}`;
}

export function formatNs(ns: number): string {
  return scaled(ns, 1000, ['ns', 'µs', 'ms', 's']);
}

/** "45 s", "12 min 30 s", "7 h 5 min". */
export function formatSpan(ns: number): string {
  const seconds = Math.round(ns / 1e9);
  if (seconds < 60) return formatNs(ns);
  const minutes = Math.round(seconds / 60);
  const [large, small] =
    seconds < 3600
      ? [`${Math.floor(seconds / 60)} min`, `${seconds % 60} s`]
      : [`${Math.floor(minutes / 60)} h`, `${minutes % 60} min`];
  return small.startsWith('0') ? large : `${large} ${small}`;
}

/** Such as 0:07 or 1:02:30. */
export function formatClock(seconds: number): string {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (value: number): string => String(value).padStart(2, '0');
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(Math.floor(seconds) % 60)}`;
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
}

export function formatGbps(gbps: number): string {
  return scaled(gbps * 1e9, 1000, ['b/s', 'kb/s', 'Mb/s', 'Gb/s', 'Tb/s']);
}

export function formatOpsPerSecond(rate: number): string {
  return scaled(rate, 1000, ['op/s', 'kop/s', 'Mop/s', 'Gop/s']);
}

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

/** "1 follower", "2 followers". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural(noun)}`;
}

export function plural(noun: string): string {
  return `${noun}${noun.endsWith('ch') ? 'es' : 's'}`;
}
