import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, SetupError } from '../../scripts/lib/shell.mjs';
import { quote } from '../lab/harness/guest.mjs';
import { pattern, ring, runArguments, savedRun } from '../support/experiments.mjs';
import { holdNetwork } from '../support/network-holder.mjs';
import { SshLab, whyNoSshd } from '../support/sshd-server.mjs';
import { repeat } from './lib/measure.mjs';
import { thisMachine } from './lib/programs.mjs';
import { megabytes, rowsAbout, watched } from './lib/usage.mjs';

export const name = 'scale-ssh';
export const about =
  'real agents behind real SSH servers, each with its own network namespace and home, all on this machine';
export const packages = ['openssh-server', 'openssh-client', 'iproute2'];
export const obstacle = whyNoSshd;

async function timedRun(lab, hub, groupSize) {
  const folder = mkdtempSync(join(lab.folder, 'run-'));
  const experiment = { groupSize, patterns: [pattern({ ...ring(groupSize), opsPerSecond: 100 })] };
  const program = [...hub.enter, process.execPath, join(root, 'dist', 'verbslab.cjs')];
  const words = [...program, ...runArguments(folder, experiment), ...lab.target(`n[1-${groupSize}]`)];
  const startedMs = Date.now();
  const { leader } = await watched((env) =>
    thisMachine.output(`exec ${words.map(quote).join(' ')}`, { env: { ...lab.env, ...env } }),
  );
  const { record, result, folder: run } = savedRun(folder);
  if (!record.followers.every(({ id }) => result(0, id).numCompletions > 0))
    throw new SetupError('A follower made no operation.');
  const uploads = readFileSync(join(run, 'journal.ndjson'), 'utf8').split('"uploading"').length - 1;
  return { leader, uploads, seconds: (Date.parse(record.trafficStartedAt) - startedMs) / 1000 };
}

async function rowsFor(count, isFullSize) {
  const lab = new SshLab();
  const [networks, hosts] = [[], []];
  const hold = async (words) => networks[networks.push(await holdNetwork(words)) - 1];
  try {
    const hub = await hold(['unshare', '-rn']);
    hub.run('ip link add hub up type bridge; ip address add 192.0.2.254/24 dev hub; ip link set lo up');
    for (let number = 1; number <= count; number++) {
      const own = await hold([...hub.enter, 'unshare', '-n']);
      hub.run(`ip link add n${number} master hub up type veth peer name eth0 netns ${own.pid}`);
      own.run(`ip address add 192.0.2.${number}/24 dev eth0; ip link set eth0 up; ip link set lo up`);
      hosts.push(await lab.addHost(`n${number}`, { enter: own.enter, address: `192.0.2.${number}` }));
    }
    const coldAndWarm = async () => {
      for (const { root: deployed } of hosts) rmSync(deployed, { recursive: true, force: true });
      const [cold, warm] = [await timedRun(lab, hub, count), await timedRun(lab, hub, count)];
      if (cold.uploads !== count || warm.uploads > 0)
        throw new SetupError('The first run, and only it, must upload to each host.');
      return { cold, warm };
    };
    const rounds = await repeat(coldAndWarm, 3);
    const row = rowsAbout(`${count} hosts`, isFullSize);
    return [
      row(
        'from command to traffic, cold',
        's',
        rounds.map(({ cold }) => cold.seconds),
        20,
      ),
      row(
        'from command to traffic, warm',
        's',
        rounds.map(({ warm }) => warm.seconds),
        8,
      ),
      row(
        "the leader's peak memory",
        'MB',
        rounds.map(({ cold }) => megabytes(cold.leader)),
      ),
    ];
  } finally {
    lab.close();
    for (const network of networks) network.release();
  }
}

export async function run() {
  return [...(await rowsFor(6, false)), ...(await rowsFor(64, true))];
}
