// A stand-in for kubectl, whose pods are folders. test/long/kubernetes.test.ts has the real one.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratchFolder } from './cli.ts';

// As in a container, the command has a session of its own, and its status is all that tells how it ended.
const SCRIPT = `#!/bin/sh
here=$(dirname "$0"); echo "$*" >>"$here/calls"
case $1 in
  config) exec cat "$here/context" ;;
  get) exec cat "$here/pods.json" ;;
esac
while [ "$1" != -- ]; do [ ! -d "$here/pod-$1" ] || home=$here/pod-$1; shift; done; shift
[ -n "$home" ] || { echo 'Error from server (Forbidden): cannot create resource "pods/exec"' >&2; exit 1; }
env -i HOME="$home" PATH=${dirname(process.execPath)}:/usr/bin:/bin setsid --wait sh -c 'echo $$ >>"$HOME/sessions"; exec "$@"' sh "$@" && exit
status=$?; echo "command terminated with exit code $status" >&2; exit $status
`;

export interface StandInPod {
  name: string;
  node: string;
  phase?: string;
  waiting?: string;
  isForbidden?: boolean;
}

export function standInKubectl(first: StandInPod[]) {
  const folder = scratchFolder();
  const homeOf = (pod: string) => join(folder, `pod-${pod}`);
  const setContext = (name: string) => writeFileSync(join(folder, 'context'), `${name}\n`);
  const setPods = (pods: StandInPod[]) => {
    for (const { name, isForbidden } of pods) if (!isForbidden) mkdirSync(homeOf(name), { recursive: true });
    const items = pods.map(({ name, node, phase = 'Running', waiting }, index) => ({
      metadata: { name, namespace: 'lab' },
      spec: { nodeName: node },
      status: {
        phase,
        podIP: `127.0.0.${index + 2}`,
        containerStatuses: [{ state: { waiting: { reason: waiting } } }],
      },
    }));
    writeFileSync(join(folder, 'pods.json'), JSON.stringify({ items }));
    writeFileSync(join(folder, 'calls'), '');
  };
  writeFileSync(join(folder, 'kubectl'), SCRIPT, { mode: 0o755 });
  setContext('first');
  setPods(first);
  return {
    env: { PATH: `${folder}:${process.env.PATH}`, VERBSLAB_HOME: join(folder, 'data') },
    homeOf,
    setContext,
    setPods,
    /** Ends every command in the pod, as its deletion does. */
    kill(pod: string) {
      const sessions = readFileSync(join(homeOf(pod), 'sessions'), 'utf8')
        .trim()
        .split('\n');
      spawnSync('sh', ['-c', 'kill -s KILL -- "$@"', 'sh', ...sessions.map((pid) => `-${pid}`)]);
    },
    /** The arguments of each `kubectl exec` since the pods were set, up to its command. */
    entered: () => [...new Set(readFileSync(join(folder, 'calls'), 'utf8').match(/^exec .*?(?= -- )/gm))].sort(),
  };
}
