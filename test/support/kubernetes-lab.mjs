// A real etcd, API server, controllers, scheduler, kubelet and containerd, as one node. They run as an unused user id in
// namespaces of their own, which have only loopback, so they can change nothing on the machine. Mapping ids needs root.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram } from '../../scripts/lib/shell.mjs';

export const NODE = 'node1';
const IMAGE = 'docker.io/library/verbslab-host:latest';
const ADDRESS = '192.0.2.1';
const FIRST_ID = 200_000;
const START_MS = 240_000;
const PROGRAMS =
  'etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kubectl containerd containerd-shim-runc-v2 ctr runc busybox ip pgrep'.split(
    ' ',
  );

export function whyNoKubernetes() {
  const missing = PROGRAMS.filter((name) => !findProgram(name));
  if (missing.length > 0) return `the Kubernetes test needs ${missing.join(', ')} on the PATH`;
  return process.getuid() === 0 ? undefined : 'the Kubernetes test needs root';
}

const START = `set -e; cd "$1"; hostname ${NODE}
ip link set lo up; ip address add ${ADDRESS}/24 dev lo; ip route add default dev lo src ${ADDRESS}
for folder in /run /var/lib /var/log /opt; do mount -t tmpfs none $folder; done
etcd --data-dir /var/lib/etcd --unsafe-no-fsync >etcd.log 2>&1 &
containerd --config containerd.toml >containerd.log 2>&1 &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir /var/lib/api --token-auth-file tokens.csv \\
  --advertise-address ${ADDRESS} --service-cluster-ip-range 198.51.100.0/24 --kubelet-preferred-address-types InternalIP \\
  --service-account-issuer lab --service-account-key-file key.pem --service-account-signing-key-file key.pem >api.log 2>&1 &
until kubectl get --raw /readyz >/dev/null 2>&1; do sleep 1; done
ctr --namespace k8s.io images import --snapshotter native image.tar
for part in controller-manager scheduler; do kube-$part --kubeconfig kubeconfig --leader-elect=false --secure-port 0 >$part.log 2>&1 & done
kubelet --kubeconfig kubeconfig --config kubelet.json --node-ip ${ADDRESS} >kubelet.log 2>&1 &
read -r untilInputEnds`;

const CONTAINERD = (folder) => `version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${IMAGE}"
  disable_cgroup = true
  disable_apparmor = true
  restrict_oom_score_adj = true
  containerd.snapshotter = "native"
  containerd.default_runtime_name = "runc"
  containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options = { BinaryName = "${folder}/runc" } }
  cni.conf_dir = "${folder}/cni"
`;

const KUBELET = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  featureGates: { KubeletInUserNamespace: true },
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  localStorageCapacityIsolation: false,
  makeIPTablesUtilChains: false,
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
};

/** BusyBox, and this computer's Node with the libraries that it needs, in the form that `docker save` writes. */
function makeImage(folder) {
  const [root, image] = [join(folder, 'root'), join(folder, 'image')];
  const libraries = execFileSync('ldd', [process.execPath], { encoding: 'utf8' }).match(/\/\S+/g);
  const files = [
    [process.execPath, '/bin/node'],
    [findProgram('busybox'), '/bin/busybox'],
    ...libraries.map((path) => [path, path]),
  ];
  for (const [from, to] of files) cpSync(from, join(root, to), { dereference: true });
  execFileSync(join(root, 'bin', 'busybox'), ['--install', join(root, 'bin')]);
  mkdirSync(image);
  execFileSync('tar', ['-cf', join(image, 'layer.tar'), '-C', root, '.']);
  const [sum] = execFileSync('sha256sum', [join(image, 'layer.tar')], { encoding: 'utf8' }).split(' ');
  const config = {
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    os: 'linux',
    config: { Cmd: ['sleep', 'infinity'], Env: ['PATH=/bin'] },
    rootfs: { type: 'layers', diff_ids: [`sha256:${sum}`] },
  };
  writeFileSync(join(image, 'config.json'), JSON.stringify(config));
  writeFileSync(
    join(image, 'manifest.json'),
    JSON.stringify([{ Config: 'config.json', RepoTags: [IMAGE], Layers: ['layer.tar'] }]),
  );
  execFileSync('tar', ['-cf', join(folder, 'image.tar'), '-C', image, 'manifest.json', 'config.json', 'layer.tar']);
}

function childrenOf(pid) {
  return execFileSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map(Number);
}

export class KubernetesLab {
  folder = mkdtempSync(join(tmpdir(), 'verbslab-kubernetes-'));
  env = {
    PATH: process.env.PATH,
    HOME: this.folder,
    KUBECONFIG: join(this.folder, 'kubeconfig'),
    VERBSLAB_HOME: join(this.folder, 'data'),
  };
  #holder;
  #daemons;
  #log = '';

  async start() {
    const { folder } = this;
    const token = randomBytes(16).toString('hex');
    const files = {
      'tokens.csv': `${token},admin,1,system:masters\n`,
      'key.pem': generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
        type: 'pkcs1',
        format: 'pem',
      }),
      'containerd.toml': CONTAINERD(folder),
      'kubelet.json': JSON.stringify(KUBELET),
      // Pods use the node's network, but a node is not ready without some plugin's name.
      'cni/lab.conflist': JSON.stringify({ cniVersion: '0.4.0', name: 'lab', plugins: [{ type: 'loopback' }] }),
      runc: '#!/bin/sh\nexec runc --rootless=true "$@"\n',
      kubeconfig: JSON.stringify({
        'current-context': 'lab',
        clusters: [{ name: 'lab', cluster: { server: 'https://127.0.0.1:6443', 'insecure-skip-tls-verify': true } }],
        users: [{ name: 'lab', user: { token } }],
        contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
      }),
    };
    mkdirSync(join(folder, 'cni'));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o700 });
    makeImage(folder);
    execFileSync('chown', ['-R', `${FIRST_ID}:${FIRST_ID}`, folder]);

    this.#holder = spawn('unshare', ['-Un', 'sh', '-c', 'echo; exec cat']);
    await once(this.#holder.stdout, 'readable');
    for (const map of ['uid_map', 'gid_map']) writeFileSync(`/proc/${this.#holder.pid}/${map}`, `0 ${FIRST_ID} 65536`);
    const enter = ['-t', String(this.#holder.pid), '-U', '-n', 'unshare', '-mpuif', '--mount-proc', '--kill-child'];
    this.#daemons = spawn('nsenter', [...enter, 'sh', '-c', START, 'sh', folder], { env: this.env });
    this.#daemons.stdout.resume();
    this.#daemons.stderr.on('data', (text) => (this.#log += text));
    await this.until(['get', 'nodes'], / Ready /);
  }

  /** The program and arguments that run a command where it can reach the API server. */
  command(words) {
    return ['nsenter', ['-t', String(this.#holder.pid), '-n', ...words]];
  }

  kubectl(words, input = '') {
    const { stdout, stderr } = spawnSync(...this.command(['kubectl', ...words]), {
      env: this.env,
      encoding: 'utf8',
      input,
      timeout: START_MS,
    });
    return stdout + stderr;
  }

  async until(words, pattern) {
    for (const deadline = Date.now() + START_MS; !pattern.test(this.kubectl(words)); await sleep(1000)) {
      if (this.#daemons.exitCode !== null) throw new Error(`Kubernetes did not start: ${this.#log}`);
      if (Date.now() > deadline) throw new Error(readFileSync(join(this.folder, 'kubelet.log'), 'utf8').slice(-4000));
    }
  }

  signal(daemon, signal) {
    const [shell] = childrenOf(this.#daemons.pid);
    const pid = childrenOf(shell).find((one) => readFileSync(`/proc/${one}/cmdline`, 'utf8').startsWith(daemon));
    process.kill(pid, signal);
  }

  close() {
    this.#daemons?.kill('SIGKILL');
    this.#holder?.kill('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
