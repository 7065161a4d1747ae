// The jump host in the ssh arguments of an Ansible inventory.

import { ProblemError } from '../../../src-shared/model/problem.ts';
import { splitOutside } from '../../experiment/host-ranges.ts';
import { jumpHosts } from '../field-values.ts';

/** ssh's flags, up to the first that takes a value. */
const FLAG_WITH_VALUE = /^-[46AaCfGgKkMNnqsTtVvXxYy]*([BbcDEeFIiJLlmOoPpQRSWw])(.*)$/;

/** Options are keyed by their flag, or for `-o` by their keyword in lower case. The first of each holds. */
function sshArguments(words: readonly string[]): { options: Map<string, string>; operands: string[] } {
  const options = new Map<string, string>();
  const operands: string[] = [];
  const rest = words.values();
  for (const word of rest) {
    const [, flag, attached] = FLAG_WITH_VALUE.exec(word) ?? [];
    if (flag) {
      const given = attached || (rest.next().value ?? '');
      const [key = '', value = ''] = flag === 'o' ? given.split(/[=\s]+(.*)/) : [`-${flag}`, given];
      const name = flag === 'o' ? key.toLowerCase() : key;
      if (!options.has(name)) options.set(name, value);
    } else if (!word.startsWith('-')) operands.push(word);
  }
  return { options, operands };
}

/** Only an ssh that does nothing but forward to the host is the same as a jump. */
function jumpOfProxyCommand(command: string): string | undefined {
  const [program = '', ...words] = splitOutside(command.replace(/^exec\s+|^(["'])(.*)\1$/, '$2'), /\s/);
  const { options, operands } = sshArguments(words);
  const [target, ...remote] = operands;
  const forwards =
    /^\[?%h\]?:%p$/.test(options.get('-W') ?? '') || /^(exec )?(nc|ncat|netcat) .*%h %p$/.test(remote.join(' '));
  if (!/(^|\/)ssh$/.test(program) || !forwards || !target || options.has('proxycommand')) return undefined;
  const [hop] = jumpHosts(target);
  if (!hop) return undefined;
  const user = options.get('-l') ?? hop.user ?? options.get('user');
  const port = options.get('-p') ?? hop.port ?? options.get('port');
  const last = `${user ? `${user}@` : ''}${hop.name.includes(':') ? `[${hop.name}]` : hop.name}${port ? `:${port}` : ''}`;
  const jump = [options.get('-J') ?? options.get('proxyjump') ?? [], last].flat().join(',');
  jumpHosts(jump);
  return jump;
}

/** As ProxyJump has it. Undefined if there is none, or if a proxy does more than a jump host can. */
export function jumpIn(args: string): string | undefined {
  if (!/ProxyCommand/i.test(args)) return /(?:-J\s*|ProxyJump[=\s])["']?([^\s"']+)/i.exec(args)?.[1];
  try {
    const { options } = sshArguments(splitOutside(args.replaceAll('\\"', '"'), /\s/));
    return options.get('-J') ?? options.get('proxyjump') ?? jumpOfProxyCommand(options.get('proxycommand') ?? '');
  } catch (error) {
    // Such as a template, which only Ansible can fill in.
    if (error instanceof ProblemError) return undefined;
    throw error;
  }
}
