// `verbslab run`, with stand-ins for agents: FOLDER AGENT_FOLDER. The config and the bundles are in FOLDER.
// With HOSTS and RAILS after those, it is `verbslab fabric --quick`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { loadConfigFile } from '../../../src-main/experiment/config-file.ts';
import { localTarget } from '../../../src-main/session/launchers.ts';
import { conclude } from '../../../src-main/shells/cli/conclude.ts';
import { progressView } from '../../../src-main/shells/cli/views/progress-view.ts';
import { conduct } from '../../../src-main/studies/conduct.ts';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { runStudy } from '../../../src-main/studies/run.ts';
import { AGENT_GREETING, AGENT_NAME_LENGTH } from '../../../src-shared/wire/commands.ts';

const HOSTS_PER_RACK = 32;
const [folder, agentFolder, hosts, rails] = process.argv.slice(2);
let crowd;

async function member(index, context) {
  const server = createServer().listen(join(folder, String(index)));
  const [socket] = await once(server, 'connection');
  server.close();
  socket.unshift(Buffer.from(AGENT_GREETING + String(index).padStart(AGENT_NAME_LENGTH)));
  const ended = new Promise((resolve) => {
    for (const event of ['finish', 'close']) socket.on(event, () => resolve({ kind: 'lost', message: 'went away.' }));
  });
  const process = { stdin: socket, stdout: socket, stderr: Readable.from([]), ended, kill: async () => {} };
  const spec = specOf(index);
  return { ...spec, agent: await context.adopt(process, spec.alias) };
}

function specOf(index) {
  if (!rails) return { alias: `n${index}`, host: `n${index}`, settings: { device: 'tcp', address: '127.0.0.1' } };
  const [place, device] = [Math.floor(index / Number(rails)), `mlx5_${index % Number(rails)}`];
  const group = `rack${1 + Math.floor(place / HOSTS_PER_RACK)}`;
  return { alias: `n${place}/${device}`, host: `n${place}`, group, settings: { device } };
}

const launcher = {
  description: 'stand-ins',
  wantedHosts: () => [],
  launch(context) {
    const count = context.groupSize ?? Number(hosts) * Number(rails);
    const members = Array.from({ length: count }, (_, index) => member(index, context));
    const words = [join(folder, 'stand-in-crowd.cjs'), folder, count, agentFolder, ...(rails ? [rails] : [])];
    crowd = spawn(process.execPath, words, { stdio: 'inherit', env: { ...process.env, NODE_OPTIONS: '' } });
    crowd.on('exit', (status) => status && process.exit(status));
    return Promise.all(members);
  },
  close: async () => void crowd.kill(),
};

async function planned() {
  const about = { tags: [], criteria: null };
  const place = { ...localTarget(), description: launcher.description };
  if (rails) return fabricStudy({ target: place, quick: true, timeNs: 1e9, ...about });
  const { config: experiment, warnings } = await loadConfigFile(join(folder, 'experiment.json'));
  return runStudy({ experiment, warnings, place, name: 'stand-ins', folder: join(folder, 'run'), ...about });
}

void planned().then(async (study) => {
  const { onEvent, close } = progressView();
  const ended = await conduct(study, { launcher, onEvent, signal: new AbortController().signal }).finally(close);
  process.exitCode = await conclude(ended, {});
});
