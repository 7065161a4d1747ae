// `verbslab run`, with stand-ins for agents: FOLDER AGENT_FOLDER. The config and the bundles are in FOLDER.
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
import { runStudy } from '../../../src-main/studies/run.ts';
import { AGENT_GREETING, AGENT_NAME_LENGTH } from '../../../src-shared/wire/commands.ts';

const [folder, agentFolder] = process.argv.slice(2);
let crowd;

async function member(index, context) {
  const server = createServer().listen(join(folder, String(index)));
  const [socket] = await once(server, 'connection');
  server.close();
  socket.unshift(Buffer.from(AGENT_GREETING + String(index).padStart(AGENT_NAME_LENGTH)));
  const ended = new Promise((resolve) => {
    for (const event of ['finish', 'close']) socket.on(event, () => resolve({ kind: 'lost', message: 'went away.' }));
  });
  const alias = `n${index}`;
  const process = { stdin: socket, stdout: socket, stderr: Readable.from([]), ended, kill: async () => {} };
  return {
    alias,
    host: alias,
    settings: { device: 'tcp', address: '127.0.0.1' },
    agent: await context.adopt(process, alias),
  };
}

const launcher = {
  description: 'stand-ins',
  wantedHosts: () => [],
  launch(context) {
    const members = Array.from({ length: context.groupSize }, (_, index) => member(index, context));
    const words = [join(folder, 'stand-in-crowd.cjs'), folder, context.groupSize, agentFolder];
    crowd = spawn(process.execPath, words, { stdio: 'inherit', env: { ...process.env, NODE_OPTIONS: '' } });
    crowd.on('exit', (status) => status && process.exit(status));
    return Promise.all(members);
  },
  close: async () => void crowd.kill(),
};

void loadConfigFile(join(folder, 'experiment.json')).then(async ({ config: experiment, warnings }) => {
  const { onEvent, close } = progressView();
  const place = { ...localTarget(), description: launcher.description };
  const study = runStudy({
    experiment,
    warnings,
    place,
    name: 'stand-ins',
    folder: join(folder, 'run'),
    tags: [],
    criteria: null,
  });
  const ended = await conduct(study, { launcher, onEvent, signal: new AbortController().signal }).finally(close);
  process.exitCode = await conclude(ended, {});
});
