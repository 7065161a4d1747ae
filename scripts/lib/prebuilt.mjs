// dist/agent/prebuilt: the addons that packages carry. Each has a record beside it of what it was built from.
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join, relative, sep } from 'node:path';
import { root, SetupError, say } from './shell.mjs';
import { filesUnder } from './stamps.mjs';

const [ADDON, RECORD] = ['verbslab.node', 'build.json'];
const prebuiltFolder = join(root, 'dist', 'agent', 'prebuilt');

/** Most hosts are of this kind, so no release may go without it. */
export const REQUIRED_ARCHITECTURE = 'x64';

const folderOf = (architecture) => join(prebuiltFolder, `linux-${architecture}`);
const checksumOf = (path) => createHash('sha256').update(readFileSync(path)).digest('hex');

/** The same on every system, so that an addon built on Linux can be handed to a macOS or Windows build. */
function sourcesChecksum() {
  const lines = filesUnder('native')
    .map((path) => [relative(root, path).replaceAll(sep, '/'), checksumOf(path)].join(' '))
    .filter((line) => !line.includes('/.'));
  return createHash('sha256').update(lines.sort().join('\n')).digest('hex');
}

function architecturesThere() {
  const names = existsSync(prebuiltFolder) ? readdirSync(prebuiltFolder) : [];
  return names.filter((name) => name.startsWith('linux-')).map((name) => name.slice('linux-'.length));
}

/** Undefined unless the addon is there, whole, and built from these sources. */
function recordOf(architecture) {
  try {
    const record = JSON.parse(readFileSync(join(folderOf(architecture), RECORD), 'utf8'));
    const isWhole = record.addon === checksumOf(join(folderOf(architecture), ADDON));
    return isWhole && record.sources === sourcesChecksum() ? record : undefined;
  } catch {
    return undefined;
  }
}

export function hasPortableAddon(architecture) {
  return recordOf(architecture)?.portable === true;
}

/** `portable` says that it has passed the check of its symbols. Returns where it is kept. */
export function keepPrebuilt(addon, architecture, { portable }) {
  const folder = folderOf(architecture);
  mkdirSync(folder, { recursive: true });
  // A running agent may have the old one mapped.
  copyFileSync(addon, join(folder, `${ADDON}.new`));
  renameSync(join(folder, `${ADDON}.new`), join(folder, ADDON));
  const record = {
    format: 'verbslab-addon-build',
    version: 1,
    portable,
    sources: sourcesChecksum(),
    addon: checksumOf(addon),
  };
  writeFileSync(join(folder, RECORD), `${JSON.stringify(record, null, 2)}\n`);
  return join(folder, ADDON);
}

/** Deployment prefers a prebuilt addon, so one from other sources would run in place of the code that is here. */
export function removeStalePrebuilts() {
  for (const architecture of architecturesThere().filter((one) => !recordOf(one))) {
    say(`Removed the prebuilt addon for ${architecture}, which does not match native/.`);
    rmSync(folderOf(architecture), { recursive: true });
  }
}

export function removeUnportablePrebuilts() {
  for (const architecture of architecturesThere().filter((one) => !hasPortableAddon(one))) {
    rmSync(folderOf(architecture), { recursive: true });
  }
}

export function refuseUnlessReleasable() {
  const lacking = [REQUIRED_ARCHITECTURE, ...architecturesThere()].find((one) => !hasPortableAddon(one));
  if (!lacking) return;
  throw new SetupError(
    `A release needs a portable addon built from these sources, and there is none for ${lacking}. ` +
      `Run \`npm run build:portable -- ${lacking}\` on Linux, and have its dist/agent/prebuilt here.`,
  );
}
