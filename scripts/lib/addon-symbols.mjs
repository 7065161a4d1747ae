// What an addon asks of a host, and what it shows to Node, as readelf tells it.
import { spawnSync } from 'node:child_process';
import { SetupError } from './shell.mjs';

/** RHEL 8's, and the oldest that Node's own builds run on. */
export const NEWEST_GLIBC = '2.28';

const PART_OF_GLIBC = /^(lib(c|m|dl|pthread|rt)|ld-linux[\w-]*)\.so\.\d+$/;
const NODE_API = /^(napi|node_api)_/;
const ENTRY_POINT = 'napi_register_module_v1';
const MACHINES = { x64: 'X86-64', arm64: 'AArch64' };
const NAMES_SHOWN = 3;

export const ARCHITECTURES = Object.keys(MACHINES);

function readElf(path) {
  const { status, stdout, stderr, error } = spawnSync('readelf', ['-W', '-h', '-d', '-V', '--dyn-syms', path], {
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C' },
    maxBuffer: 2 ** 28,
    timeout: 60_000,
  });
  if (error) throw new SetupError(`Could not run readelf, which is part of binutils: ${error.message}`);
  if (status !== 0) throw new SetupError(`${path} is no addon for Linux: ${stderr.trim()}`);
  return stdout;
}

function isTooNew(version) {
  const number = /^GLIBC_(\d[\d.]*)$/.exec(version)?.[1];
  return !number || number.localeCompare(NEWEST_GLIBC, 'en', { numeric: true }) > 0;
}

function some(names) {
  const more = names.length - NAMES_SHOWN;
  const shown = names.slice(0, NAMES_SHOWN).map((name) => name.replace(/(?<=^.{60}).+/, '...'));
  return shown.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Each reason why the addon might not load on a host with glibc 2.28 and nothing else. None if it is portable. */
export function whyNotPortable(path, architecture) {
  const text = readElf(path);
  const all = (pattern) => [...text.matchAll(pattern)];
  const symbols = all(
    /^ *\d+: \w+ +\w+ \w+ +(GLOBAL|WEAK|UNIQUE) +\w+(?: +\[.*\])? +(\w+) ([^@\s]+)(?:@+(\S+))?/gm,
  ).map(([, binding, section, name, version]) => ({
    name,
    version,
    isWeak: binding === 'WEAK',
    isOwn: section !== 'UND',
  }));
  const namesOf = (isMeant) => symbols.filter(isMeant).map(({ name }) => name);
  const machine = /^ *Machine: +(.*)/m.exec(text)?.[1] ?? 'an unknown processor';
  const libraries = all(/\(NEEDED\).*\[(.+)\]/g).map(([, name]) => name);
  const versions = all(/ Name: (GLIBC_\S+) +Flags/g).map(([, version]) => version);
  const findings = [
    ['it is built for', machine.includes(MACHINES[architecture]) ? [] : [machine]],
    ['it needs from the host', libraries.filter((name) => !PART_OF_GLIBC.test(name))],
    ...[...new Set(versions.filter(isTooNew))].sort().map((version) => {
      const names = namesOf((symbol) => symbol.version === version);
      return [`it needs ${version} for`, names.length > 0 ? names : ['loading']];
    }),
    [
      'it uses symbols that no library promises:',
      namesOf(({ name, version, isWeak, isOwn }) => !isOwn && !isWeak && !version && !NODE_API.test(name)),
    ],
    ["it exports what may clash with Node's own:", namesOf(({ name, isOwn }) => isOwn && !NODE_API.test(name))],
    ['it lacks', namesOf(({ isOwn }) => isOwn).includes(ENTRY_POINT) ? [] : [ENTRY_POINT]],
    ['it looks for libraries in', all(/\(R(?:UN)?PATH\).*\[(.+)\]/g).map(([, folder]) => folder)],
  ];
  return findings.filter(([, names]) => names.length > 0).map(([finding, names]) => [finding, some(names)].join(' '));
}

export function refuseUnlessPortable(path, architecture) {
  const reasons = whyNotPortable(path, architecture);
  if (reasons.length > 0) throw new SetupError([`${path} is not portable:`, ...reasons].join('\n  '));
}
