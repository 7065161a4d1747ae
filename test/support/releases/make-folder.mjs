// Uses a built program as a user would, until its data folder has a record of every kind in every state.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { optionsFor, whileServing } from './ask.mjs';

// An open loop this slow keeps the histograms, and so the files, small.
const config = `group_size: 2
traffic_patterns {
  explicit_traffic { flows { initiator: 0 target: 1 } }
  connection_type: CONNECTION_TYPE_RC
  open_loop_parameters { offered_load_gbps: 0.0003 arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_FIXED }
  metrics_collection { enable_per_second_stats: true }
  traffic_characteristics {
    op_ratio { op_code: RDMA_OP_WRITE ratio: 1 }
    message_size_distribution_type: MESSAGE_SIZE_DISTRIBUTION_FIXED
    size_distribution_params_in_bytes { mean: 4096 }
    experiment_time { seconds: 1 }
  }
}
`;
const campaign = (text) => `base_file: "flow.textpb"\n${text}\n`;
const files = {
  'flow.textpb': config,
  'wrong.textpb': config.replace('target: 1', 'target: 7'),
  'probes.textpb': 'probes { name: "busy" metric: "cpu.busy" trigger { period { seconds: 1 } } }\n',
  'hosts.csv': 'name,user,port,device,gid_index\ngpu01,ops,2222,mlx5_0,3\ngpu02,ops,,mlx5_1,\n',
  'sizes.textpb': campaign(`trials: 2
variants { name: "size" field: "mean" values: ["2048", "4096"] }
thresholds: "throughput>=1kb/s"`),
  'broken.textpb': campaign(`configurations { name: "good" env { key: "MODE" value: "fast" } }
configurations { name: "bad" before { args: "false" } }`),
  'twice.textpb': campaign('trials: 2'),
  'reserved.textpb': campaign('hosts { acquire { args: ["echo", "node[1-2]"] } release { args: "true" } }'),
};

/** `lab` is an SshLab. Returns the records' ids, by name. */
export async function makeFolder(program, root, lab) {
  const data = (...names) => join(root, 'data', ...names);
  const ids = {};
  mkdirSync(join(root, 'files'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, 'files', name), text);
  await lab.addHosts(['node1', 'node2']);
  const ssh = `--device tcp --ssh-config ${lab.sshConfig}`;
  const idsIn = (kind) =>
    (existsSync(data(kind)) ? readdirSync(data(kind)) : []).flatMap((name) => /^\d+-[^.]+/.exec(name) ?? []);

  /** With `stop`, the command gets that signal as soon as `when(stderr)` holds. */
  async function use(line, { status = 0, env, stop, when } = {}) {
    const options = optionsFor(root, { ...lab.env, VERBSLAB_HOME: data(), ...env });
    const child = spawn(process.execPath, [program, ...line.split(' ')], {
      ...options,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const closed = once(child, 'close');
    let stderr = '';
    child.stderr.on('data', (text) => (stderr += text));
    if (stop) {
      while (child.exitCode === null && !child.killed && !when(stderr)) await sleep(20);
      child.kill(stop);
    }
    const [ended] = await closed;
    if (![status].flat().includes(ended)) throw new Error(`${line} ended with ${ended}: ${stderr}`);
  }

  async function make(kind, name, line, options) {
    const before = idsIn(kind);
    await use(line, options);
    ids[name] = idsIn(kind).find((id) => !before.includes(id));
  }

  const hasSeconds = (id) => {
    const path = data('runs', id, 'series.ndjson');
    return existsSync(path) && readFileSync(path, 'utf8').split('\n').length > 3;
  };
  /** Holds once the `count`th run from now has stored some seconds. */
  const inTraffic = (count) => {
    const before = idsIn('runs');
    return () => {
      const id = idsIn('runs')
        .filter((one) => !before.includes(one))
        .sort()[count - 1];
      return id !== undefined && hasSeconds(id);
    };
  };
  const interrupted = (when) => ({ status: 130, stop: 'SIGINT', when });
  const run = 'run files/flow.textpb --seed 7';
  const faults = JSON.stringify({ 0: { failCompletionAt: 3, failureStatus: 12 } });

  await use('hosts import lab node[1-2]');
  await use('hosts import rack files/hosts.csv');
  await use(`${run} --local --time 200ms`);
  await use(`prune --before ${new Date().toISOString()}`);
  await make(
    'runs',
    'passed',
    `${run} --local --time 4s --tag nightly --probes files/probes.textpb --threshold p99<=10s`,
  );
  await make('runs', 'missed', `${run} --local --threshold throughput>=90Gb/s`, { status: 3 });
  await make('runs', 'failed', `${run} --local`, { status: 1, env: { VERBSLAB_FAULTS: faults } });
  await make('runs', 'stopped', `${run} --local --time 60s`, interrupted(inTraffic(1)));
  await make('runs', 'linked', `${run} --local --out out/run`);
  await make('campaigns', 'sizes', 'sweep files/sizes.textpb --local --seed 7 --time 500ms --tag firmware');
  await make('campaigns', 'broken', 'sweep files/broken.textpb --local --time 500ms --out out/campaign', { status: 1 });
  await make('campaigns', 'halfDone', 'sweep files/twice.textpb --local --time 4s', interrupted(inTraffic(2)));
  await make('runs', 'overSsh', `${run} --hosts lab ${ssh}`);
  await make(
    'fabric',
    'stoppedCheck',
    'fabric --local --time 30s',
    interrupted((stderr) => stderr.includes('Round 1')),
  );
  await make('fabric', 'check', `fabric --hosts lab ${ssh} --time 100ms --out out/fabric`, { status: [0, 3] });
  await use('queue pause');
  await make('campaigns', 'queued', 'queue add files/twice.textpb --local --time 200ms --priority');

  await whileServing(program, root, async (send) => {
    const call = async (name, args) => {
      const { ok, value, problems } = await send(name, args);
      if (!ok) throw new Error(`${name}: ${problems[0].message}`);
      return value;
    };
    const draft = { name: 'Agreed', text: files['broken.textpb'], folder: join(root, 'files') };
    const proposal = { ...draft, target: { kind: 'local' }, onOwnHosts: false, lane: 'normal', tags: [] };
    const { digest } = await call('campaigns.add', proposal);
    ids.agreed = await call('campaigns.add', { ...proposal, consent: digest });
    await call('campaigns.keepDraft', { ...draft, keptText: '' });
    await call('experiments.save', { name: 'One flow', text: config, replace: false });
    await call('experiments.keepDraft', {
      name: 'One flow',
      text: 'group_size: 3\n',
      keptText: config,
      savedAs: 'One flow',
    });
    await call('hosts.setDeployment', { remoteDir: '/scratch/verbslab' });
    await call('app.setTheme', 'dark');
  });
  // Only the desktop window writes this one.
  const window = { format: 'verbslab-window', version: 1, width: 1100, height: 700, maximized: false };
  writeFileSync(data('window.json'), `${JSON.stringify(window, null, 2)}\n`);
  await use('runs');

  // Last, because any later command would clear away the dead leader's claim.
  const before = idsIn('runs');
  const killed = { status: null, stop: 'SIGKILL', when: inTraffic(1) };
  await make('campaigns', 'crashed', `sweep files/reserved.textpb --time 60s ${ssh}`, killed);
  return { ...ids, crashedRun: idsIn('runs').find((id) => !before.includes(id)) };
}
