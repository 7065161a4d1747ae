// The licences of the libraries that are inside our bundles, which every copy of the program must carry.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { cacheDir, root } from './shell.mjs';
import { filesUnder, whenChanged } from './stamps.mjs';

const OUTPUT = 'dist/THIRD-PARTY-NOTICES.txt';
const IN_THE_ADDON = ['node_modules/node-addon-api', 'node_modules/node-api-headers'];
const listsFolder = join(cacheDir, 'bundled');

const HEAD = `VerbsLab includes the libraries below.

Its addon also holds inline functions from the headers of rdma-core (libibverbs), used under the OpenIB.org BSD
licence. The portable addon holds parts of GCC's libstdc++ and libgcc, under the GCC Runtime Library Exception 3.1.`;

export const librariesListOf = (bundle) => join(listsFolder, `${basename(bundle)}.json`);

/** `files` are those that the bundler put into `bundle`. */
export function noteLibraries(bundle, files) {
  const folders = files.flatMap(
    (file) => /node_modules\/(?:.*\/node_modules\/)?(?:@[^/]+\/)?[^/]+/.exec(file.replaceAll('\\', '/')) ?? [],
  );
  mkdirSync(listsFolder, { recursive: true });
  writeFileSync(librariesListOf(bundle), JSON.stringify([...new Set(folders)]));
}

function noticeOf(folder) {
  const read = (name) => readFileSync(join(root, folder, name), 'utf8').trim();
  const { name, version, license, licenses } = JSON.parse(read('package.json'));
  const texts = readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice|copyright)/i.test(entry.name))
    .map((entry) => read(entry.name));
  return [`${name} ${version} (${license ?? licenses?.map(({ type }) => type).join(', ')})`, ...texts].join('\n\n');
}

export async function writeNotices() {
  const inputs = [listsFolder, 'package-lock.json', 'scripts/lib/notices.mjs'];
  await whenChanged('notices', { inputs, outputs: [OUTPUT] }, () => {
    const bundled = filesUnder(listsFolder).flatMap((list) => JSON.parse(readFileSync(list, 'utf8')));
    const notices = [...new Set([...bundled, ...IN_THE_ADDON].map(noticeOf))].sort((a, b) => (a < b ? -1 : 1));
    writeFileSync(join(root, OUTPUT), `${[HEAD, ...notices].join(`\n\n${'='.repeat(100)}\n`)}\n`);
  });
}
