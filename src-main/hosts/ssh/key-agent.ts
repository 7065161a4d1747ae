// Where the key agent listens.
import { readdirSync } from 'node:fs';

const PIPES = '\\\\.\\pipe\\';
const OPENSSH_PIPE = 'openssh-ssh-agent';

export interface AgentSurroundings {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
  user: string;
  /** The names of Windows' named pipes. */
  pipes: () => string[];
}

export function namedPipes(): string[] {
  try {
    return readdirSync(PIPES);
  } catch {
    return [];
  }
}

/** `setting` is ssh_config's IdentityAgent. On Windows it may also be `pageant`, as PuTTY's agent is called. */
export function keyAgentFor(
  setting: string | undefined,
  { platform, env, user, pipes }: AgentSurroundings,
): string | undefined {
  if (setting === 'none') return undefined;
  const variable = setting?.startsWith('$') ? setting.slice(1) : undefined;
  const named = env[variable ?? 'SSH_AUTH_SOCK'] || undefined;
  const chosen = setting === undefined || setting === 'SSH_AUTH_SOCK' || variable ? named : setting;
  if (platform !== 'win32' || (chosen ? chosen !== 'pageant' : variable)) return chosen;

  // The SSH library would reach Pageant through a helper program, which is not shipped. Since 0.75 it has a pipe.
  const present = pipes();
  const pageant = `pageant.${user}.`;
  const pageantPipe = present.find((name) => name.toLowerCase().startsWith(pageant.toLowerCase()));
  if (chosen) return PIPES + (pageantPipe ?? `${pageant}*`);
  return PIPES + (present.includes(OPENSSH_PIPE) ? OPENSSH_PIPE : (pageantPipe ?? OPENSSH_PIPE));
}
