// The sh scripts that deployment runs on hosts. They use only what coreutils and BusyBox both have.

import { randomBytes } from 'node:crypto';
import { sumOf } from '../../../src-shared/common/collections.ts';
import { remotePath } from '../remote/connected-host.ts';
import { shellWord } from '../remote/host-session.ts';
import { ADDON_FILE, AGENT_FILE, type Payload } from './payload.ts';

export const DEFAULT_REMOTE_DIR = '~/.cache';

const token = (): string => randomBytes(8).toString('hex');

/** Sets $root, the one folder that holds all that we put on a host. In /tmp another user could have made it first. */
export function findRoot(remoteDir: string): string {
  return `parent=${remotePath(remoteDir)}; root=$parent/verbslab-$(id -u)
if [ -k "$parent" ] && [ -e "$root" ] && { [ -L "$root" ] || [ ! -O "$root" ]; }; then
  echo "$root belongs to another user" >&2; exit 1
fi
`;
}

// A link fails if its name exists, even on NFS. So a file that another host is running is never replaced.
const workFolder = (): string => `umask 077; work=$root/tmp-${token()}
trap 'cd /; rm -rf "$work"' EXIT; trap 'exit 1' HUP PIPE TERM
size() { [ -f "$1" ] && [ "$(wc -c <"$1")" -eq "$2" ]; }
publish() { ln "$1" "$2" 2>/dev/null || size "$2" "$(wc -c <"$1")" || mv -f "$1" "$2"; }
`;

/** Hosts that share a home may differ, so each has a record of its own of what works there. */
const findRecord = (releaseId: string): string =>
  `record=$root/ready-${releaseId}-$(uname -nrm | tr -c 'A-Za-z0-9.\\n-' _)\n`;

/** Becomes the agent, after a line that says so, if this release has worked here before. Otherwise just ends. */
export function startScript(releaseId: string, env: Readonly<Record<string, string>> = {}): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${shellWord(`${name}=${value}`)} && `);
  // Registering memory needs all the locked memory that this login may have, and the soft limit is often lower.
  return `ulimit -S -l "$(ulimit -H -l)" 2>/dev/null
${findRecord(releaseId)}[ -f "$record" ] && { IFS= read -r node && IFS= read -r folder; } <"$record" &&
[ -x "$node" ] && [ -s "$root/$folder/${AGENT_FILE}" ] && [ -s "$root/$folder/${ADDON_FILE}" ] &&
echo starting && set -- "$node" "$root/$folder/${AGENT_FILE}" --stdio && ${exports.join('')}exec "$@"`;
}

/** Prints `name value` lines. The folder's id shows which hosts share it. */
export function surveyScript(): string {
  return `echo "system $(uname -s)"; echo "machine $(uname -m)"
echo "libc $(getconf GNU_LIBC_VERSION 2>/dev/null)"
echo "distribution $(. /etc/os-release 2>/dev/null; echo $ID $VERSION_ID)" 2>/dev/null
command -v gzip >/dev/null && echo "gzip yes"
for node in "$(command -v node)" "$(command -v nodejs)" "$root"/node-*/node; do
  version=$("$node" --version 2>/dev/null </dev/null) && echo "node $version $node"
done
${workFolder()}mkdir -p "$work" && echo ${token()} >"$work/id" && publish "$work/id" "$root/id" &&
echo "root $root" && echo "id $(cat "$root/id")"`;
}

/** Ends at once if the files are there. Otherwise says that they are wanted, and reads them from its input. */
export function receiveScript({ folder, files }: Payload, gzipped: boolean): string {
  const totalBytes = sumOf(files, ({ content }) => content.length);
  const each = (step: string): string =>
    files.map(({ name, content }) => `${step} ${shellWord(name)} ${content.length}`).join(' &&\n');
  return `${workFolder()}to=$root/${folder}; at=1
has() { size "$to/$1" "$2"; }
cut() {
  if [ "$2" -eq ${totalBytes} ]; then mv "$work/all" "$work/$at"; else tail -c +$at "$work/all" | head -c "$2" >"$work/$at"; fi &&
  size "$work/$at" "$2" && chmod 700 "$work/$at" && mkdir -p "$(dirname "$to/$1")" && publish "$work/$at" "$to/$1" && at=$((at + $2))
}
${each('has')} && exit 0
mkdir -p "$work" && echo wanted && ${gzipped ? 'gzip -dc' : 'cat'} >"$work/all" && size "$work/all" ${totalBytes} &&
${each('cut')}`;
}

/** The status of `approveScript` when the addon does not load. */
export const DOES_NOT_LOAD = 90;

const LOAD_ADDON = 'try { require(process.argv[1]) } catch (error) { console.error(error.message); process.exit(1) }';

/** Tries the addon, and if it works writes the record that `startScript` reads. */
export function approveScript(releaseId: string, node: string, folder: string): string {
  return `${shellWord(node)} -e ${shellWord(LOAD_ADDON)} "$root/${folder}/${ADDON_FILE}" || exit ${DOES_NOT_LOAD}
${findRecord(releaseId)}${workFolder()}mkdir -p "$work" &&
printf '%s\\n' ${shellWord(node)} ${folder} | cat >"$work/record" && mv -f "$work/record" "$record"`;
}

export const NO_COMPILER = 91;
export const NO_VERBS_HEADERS = 92;

export function compilerCheckScript(): string {
  return `cxx=\${CXX:-$(command -v c++ || command -v g++ || command -v clang++)}
[ -n "$cxx" ] && $cxx --version >/dev/null || exit ${NO_COMPILER}
echo '#include <infiniband/verbs.h>' | $cxx -E -x c++ - >/dev/null || exit ${NO_VERBS_HEADERS}
`;
}

export function buildScript(sources: Payload, folder: string): string {
  const flagsFile = sources.files.find(({ name }) => name === 'native/flags.json');
  const flags = JSON.parse(flagsFile?.content.toString() ?? '{}') as { compile?: string[]; link?: string[] };
  const words = (list: readonly string[] = []): string => list.map(shellWord).join(' ');
  const units = sources.files.map(({ name }) => name).filter((name) => name.endsWith('.cc'));
  return `${compilerCheckScript()}${workFolder()}to=$root/${folder}
[ -s "$to/${ADDON_FILE}" ] && [ -s "$to/${AGENT_FILE}" ] && exit 0
jobs=$(nproc 2>/dev/null || echo 1); [ "$jobs" -le 8 ] || jobs=8
mkdir -p "$work" "$to" && cp -R "$root/${sources.folder}/." "$work" && cd "$work" &&
printf '%s\\n' ${words(units)} |
  xargs -P "$jobs" -I @@ $cxx ${words(flags.compile)} -w -I native -isystem include -c @@ -o @@.o &&
$cxx -shared ${words(units.map((name) => `${name}.o`))} ${words(flags.link)} -o ${ADDON_FILE} &&
publish ${AGENT_FILE} "$to/${AGENT_FILE}" && publish ${ADDON_FILE} "$to/${ADDON_FILE}"`;
}

/** The status of `CLEAN_SCRIPT` when a process was started from the folder. */
export const AGENT_RUNS = 93;

/** Prints the folder if it was there. Hosts that share it may be removing it at the same moment. */
export const CLEAN_SCRIPT = `[ -e "$root" ] || exit 0
cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | grep '/${AGENT_FILE}$' | grep -q -F -e "$root/" && exit ${AGENT_RUNS}
rm -rf "$root" 2>/dev/null || { sleep 1; rm -rf "$root"; } && echo "$root"`;
