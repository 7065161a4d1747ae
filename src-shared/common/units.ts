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
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}
