// What `ssh` runs on the leader's computer to ask a question. The leader answers, or closes the socket to decline.
import { connect } from 'node:net';

const { VERBSLAB_ASKPASS_SOCKET = '', VERBSLAB_ASKPASS_LOGIN, SSH_ASKPASS_PROMPT } = process.env;
process.exitCode = 1;
const socket = connect(VERBSLAB_ASKPASS_SOCKET);
socket.on('error', () => {});
socket.on('data', (answer) => {
  process.exitCode = 0;
  process.stdout.write(answer);
});
socket.write(`${JSON.stringify([VERBSLAB_ASKPASS_LOGIN, process.argv[2] ?? '', SSH_ASKPASS_PROMPT === 'none'])}\n`);
