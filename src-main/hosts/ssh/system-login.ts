// Logging in with the system's `ssh`. One login serves all of a host's commands, through a ControlMaster.
import { devNull } from 'node:os';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { Client, CommandConnection } from '../remote/command-transport.ts';
import { SESSION_COMMAND, SESSIONS_PER_CONNECTION, shellWord } from '../remote/host-session.ts';
import { hasSockets } from './askpass.ts';
import { Attempt } from './attempt.ts';
import { systemError, withWords } from './failures.ts';
import type { NewHostKey } from './host-keys.ts';
import type { Credentials } from './log-in.ts';
import type { Route } from './route.ts';
import { SshAnswers } from './ssh-answers.ts';
import { outputOf } from './ssh-program.ts';

/** It covers a question to the user between two logins, and is how long a killed leader's master stays. */
const JUMP_IDLE_SECONDS = 60;
const STRICTNESS = { ask: 'ask', accept: 'accept-new', refuse: 'yes' };

/** These replace the user's settings for interactive logins. The leader decides how long a silence may last. */
const FOR_COMMANDS = [
  'RemoteCommand=none',
  'PermitLocalCommand=no',
  'ClearAllForwardings=yes',
  'ForwardAgent=no',
  'ForwardX11=no',
  'ServerAliveInterval=0',
  'LogLevel=INFO',
  'VisualHostKey=no',
  ...(hasSockets ? [] : ['BatchMode=yes']),
];

/** Likewise, but an older ssh refuses their names. */
const FOR_COMMANDS_IF_KNOWN = { sessiontype: 'default', stdinnull: 'no', forkafterauthentication: 'no' };

/** A jump host that ssh is logged in to. */
export interface SystemJump {
  /** The ProxyCommand for a host behind it. */
  commandTo(route: Route): string;
  close(): Promise<void>;
}

const literally = (text: string): string => text.replaceAll('%', '%%');
const asOptions = (options: readonly string[]): string[] => options.flatMap((option) => ['-o', option]);

/** All but the destination. Of two values for an option, ssh takes the first. */
function argumentsFor(route: Route, sharing: readonly string[]): string[] {
  const knownHosts = route.userKnownHosts.map((path) => `"${literally(path)}"`).join(' ') || devNull;
  const proxy = route.proxyCommand && route.via ? route.proxyCommand : route.skipsProxy ? 'none' : undefined;
  return [
    '-T',
    ...route.keysForSsh.flatMap((path) => ['-i', path]),
    ...asOptions([
      ...sharing,
      ...FOR_COMMANDS,
      `StrictHostKeyChecking=${STRICTNESS[route.newHostKeys]}`,
      `UserKnownHostsFile=${knownHosts}`,
      `ConnectTimeout=${route.connectTimeoutMs / 1000}`,
      ...(proxy ? [`ProxyCommand=${literally(proxy)}`] : []),
    ]),
  ];
}

/** How the first command and the later ones share a login. With `path` undefined, it is the user's own master. */
function sharingAt(path: string | undefined, persist: string | number): { first: string[]; later: string[] } {
  if (path === undefined) return { first: ['ControlMaster=no'], later: ['ControlMaster=no'] };
  const at = `ControlPath="${literally(path)}"`;
  return { first: [at, 'ControlMaster=yes', `ControlPersist=${persist}`], later: [at, 'ControlMaster=no'] };
}

/** Starts an ssh whose questions are answered. `isIn` rejects if it fails to log in. */
function startSsh<Result>(
  route: Route,
  credentials: Credentials,
  args: readonly string[],
  loggingIn: (client: Client) => Promise<Result>,
): { client: Client; isIn: Promise<Result | { newKey: NewHostKey }> } {
  const attempt = new Attempt(route, credentials.prompter, credentials.signal);
  const answers = new SshAnswers(attempt, credentials);
  const client = new Client('ssh', args, answers.environment());
  client.child.stderr.on('data', (chunk: Buffer) => attempt.hear(chunk.toString()));
  attempt.allowToSignIn();
  const follow = async (): Promise<Result | { newKey: NewHostKey }> => {
    try {
      const result = await attempt.race(loggingIn(client));
      answers.settle(true);
      return result;
    } catch (error) {
      client.kill();
      answers.settle(false);
      if (answers.newKey) return { newKey: answers.newKey };
      const code = error instanceof ProblemError ? error.problems[0].code : 'ssh-connection-lost';
      if (code === 'ssh-connection-lost') throw systemError(route, attempt.words || client.said);
      throw code === 'no-shell' ? error : withWords(route, error, attempt.words);
    } finally {
      attempt.end();
    }
  };
  return { client, isIn: follow() };
}

export async function logInWithSsh(
  route: Route,
  credentials: Credentials,
  hasMaster: boolean,
): Promise<CommandConnection | { newKey: NewHostKey }> {
  const sharing = sharingAt(hasMaster || !hasSockets ? undefined : credentials.askpass.newSocketPath(), 'no');
  const known = Object.entries(FOR_COMMANDS_IF_KNOWN).flatMap(([name, value]) =>
    route.settings.has(name) ? `${name}=${value}` : [],
  );
  const command = (options: string[]): string[] => [
    ...argumentsFor(route, [...options, ...known]),
    ...route.destination,
    SESSION_COMMAND,
  ];
  const another = (): Client => {
    // It logs in by itself if the host allows the master no more sessions, and has done so once the host speaks.
    const { client, isIn } = startSsh(route, credentials, command(sharing.later), ({ child, gone }) =>
      Promise.race([new Promise((resolve) => child.stdout.once('data', resolve)), gone.then(() => Promise.reject())]),
    );
    isIn.catch(() => {});
    return client;
  };
  const sessionLimit = hasMaster || !hasSockets ? Number.POSITIVE_INFINITY : SESSIONS_PER_CONNECTION - 1;
  return startSsh(route, credentials, command(sharing.first), async (client) => {
    const connection = new CommandConnection(route.label, client, {
      label: 'the SSH connection',
      sessionLimit,
      another,
    });
    await connection.opened;
    return connection;
  }).isIn;
}

/** Runs no command there, since jump hosts often allow none. */
export async function jumpWithSsh(
  route: Route,
  credentials: Credentials,
  hasMaster: boolean,
): Promise<SystemJump | { newKey: NewHostKey }> {
  const isOurs = hasSockets && !hasMaster;
  const sharing = sharingAt(isOurs ? credentials.askpass.newSocketPath() : undefined, JUMP_IDLE_SECONDS);
  const later = argumentsFor(route, sharing.later);
  const word = hasSockets ? shellWord : (text: string): string => `"${text.replaceAll('"', '\\"')}"`;
  const jump: SystemJump = {
    commandTo: ({ hostname, port }) =>
      `ssh ${[...later, '-W', `[${hostname}]:${port}`, ...route.destination].map(word).join(' ')}`,
    async close() {
      if (isOurs) await outputOf('ssh', [...later, '-O', 'exit', ...route.destination]);
    },
  };
  if (!isOurs) return jump;
  const args = [...argumentsFor(route, sharing.first), '-N', '-f', ...route.destination];
  return startSsh(route, credentials, args, async ({ gone }) => {
    if ((await gone).status !== 0) throw new Error('ssh failed');
    return jump;
  }).isIn;
}
