// IP addresses and GIDs in one form: 32 hexadecimal digits, with IPv4 mapped into IPv6 as RoCE does.

const IPV4_PREFIX = '00000000000000000000ffff';
/** The default subnet prefix, and no port's id. */
export const EMPTY_INFINIBAND_GID = 'fe80'.padEnd(32, '0');

export function isIpv4(raw: string): boolean {
  return raw.startsWith(IPV4_PREFIX);
}

/** fe80::/10 or 169.254.0.0/16. */
export function isLinkLocal(raw: string): boolean {
  return /^fe[89ab]/.test(raw) || raw.startsWith(`${IPV4_PREFIX}a9fe`);
}

export function isLoopback(raw: string): boolean {
  return raw.startsWith(`${IPV4_PREFIX}7f`) || /^0{31}1$/.test(raw);
}

function ipv4Digits(text: string): string | undefined {
  if (!/^\d{1,3}(\.\d{1,3}){3}$/.test(text)) return undefined;
  const digits = text.split('.').map((part) => Number(part).toString(16).padStart(2, '0'));
  return digits.every((pair) => pair.length === 2) ? digits.join('') : undefined;
}

/** Undefined if the text is not an IP address. */
export function parseAddress(text: string): string | undefined {
  const ipv4 = ipv4Digits(text.replace(/^::ffff:/i, ''));
  if (ipv4) return IPV4_PREFIX + ipv4;
  const [head = [], tail, extra] = text.split('::').map((half) => (half === '' ? [] : half.split(':')));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (extra || (tail ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...Array<string>(missing).fill('0'), ...(tail ?? [])];
  if (!groups.every((group) => /^[0-9a-f]{1,4}$/i.test(group))) return undefined;
  return groups.map((group) => group.toLowerCase().padStart(4, '0')).join('');
}

function numbersOf(digits: string, pattern: RegExp): number[] {
  return (digits.match(pattern) ?? []).map((part) => Number.parseInt(part, 16));
}

/** As people write it: 192.0.2.1 or fe80::1. */
export function formatAddress(raw: string): string {
  if (isIpv4(raw)) return numbersOf(raw.slice(IPV4_PREFIX.length), /../g).join('.');
  const text = numbersOf(raw, /..../g)
    .map((group) => group.toString(16))
    .join(':');
  const [longestZeros] = [...text.matchAll(/(?:^|:)0(?::0)+(?::|$)/g)].sort(
    (a, b) => b[0].split('0').length - a[0].split('0').length,
  );
  if (!longestZeros) return text;
  return `${text.slice(0, longestZeros.index)}::${text.slice(longestZeros.index + longestZeros[0].length)}`;
}

const subnetsOfGids = new WeakMap<object, string>();

/** Kept, since choosing each port of a host goes through all the host's GIDs. */
export function subnetOfGid(gid: { readonly raw: string; readonly prefixLength?: number }): string {
  let subnet = subnetsOfGids.get(gid);
  if (subnet === undefined) subnetsOfGids.set(gid, (subnet = subnetOf(gid.raw, gid.prefixLength)));
  return subnet;
}

/** "192.0.2.0/24". Where the host does not give the prefix length, the usual one is assumed. */
export function subnetOf(raw: string, prefixLength: number = isIpv4(raw) ? 24 : 64): string {
  const bits = prefixLength + (isIpv4(raw) ? 96 : 0);
  const wholeDigits = bits >> 2;
  const splitDigit = Number.parseInt(raw.charAt(wholeDigits), 16) & (0xf0 >> (bits & 3));
  const network = (raw.slice(0, wholeDigits) + splitDigit.toString(16)).padEnd(32, '0').slice(0, 32);
  return `${formatAddress(network)}/${prefixLength}`;
}
