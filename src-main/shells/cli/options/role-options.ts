// VerbsMarks' flags. It is one program for both roles, so either role takes them all.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { FabricNumber } from '../../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../../src-shared/model/problem.ts';
import type { Security } from '../../../../src-shared/wire/by-hand.ts';
import { deviceName, fabricNumber, wholeNumber } from '../../../hosts/field-values.ts';
import { flagValue } from './target-options.ts';

export type Role = 'leader' | 'follower';

export interface RoleOptions {
  is_leader?: boolean;
  leader_port: number;
  grpc_creds: string;
  tls_cert_file?: string;
  tls_key_file?: string;
  tls_ca_file?: string;
  leader_config_file_path?: string;
  leader_config_file?: string;
  ip?: string;
  result_file_name?: string;
  description?: string;
  enable_heartbeats: boolean;
  periodic_result_file_name_template?: string;
  leader_address: string;
  follower_address?: string;
  follower_port: number;
  follower_alias?: string;
  device_name?: string;
  ibverb_gid_override?: number;
  ibverb_mtu_override?: number;
  max_rd_atomic?: number;
  max_dest_rd_atomic?: number;
  qp_memory_space_slots: number;
  ignore_outstanding_ops_at_cutoff?: boolean;
}

function boolean(text: string): boolean {
  if (/^(true|t|yes|y|1)$/i.test(text)) return true;
  if (/^(false|f|no|n|0)$/i.test(text)) return false;
  throw new InvalidArgumentError('Give true or false.');
}

const between = (least: number, most: number): ((text: string) => number) =>
  flagValue((text) => wholeNumber(text, [least, most]));
/** `automatic` is the value by which VerbsMarks leaves the choice to the program. It is kept as 'not given'. */
const fabric = (name: FabricNumber, automatic: string): ((text: string) => number) =>
  flagValue((text) => (text === automatic ? Number.NaN : fabricNumber(name, text)));
const toggle = (name: string, help: string): Option =>
  new Option(`--${name} [true|false]`, help).preset('true').argParser(boolean);

function optionsOf(): Record<Role | 'both', Option[]> {
  return {
    both: [
      toggle('is_leader', 'chooses the role where no command does'),
      new Option('--leader_port <port>', "the leader's port").argParser(between(0, 65535)).default(9000),
      new Option('--grpc_creds <kind>', 'plain text, plain text on loopback only, or TLS')
        .choices(['GRPC_CRED_INSECURE', 'GRPC_CRED_LOCAL', 'GRPC_CRED_SSL'])
        .default('GRPC_CRED_INSECURE'),
      new Option('--tls_cert_file <file>', "with GRPC_CRED_SSL: this process's certificate"),
      new Option('--tls_key_file <file>', 'with GRPC_CRED_SSL: its private key'),
      new Option(
        '--tls_ca_file <file>',
        "with GRPC_CRED_SSL: the authority that must have signed the other side's certificate",
      ),
    ],
    leader: [
      new Option('--leader_config_file <file>', 'the experiment'),
      new Option('--leader_config_file_path <folder>', 'the folder that it is in'),
      new Option('--ip <address>', 'listen on this address only'),
      new Option('--result_file_name <file>', 'also write the report here, in text format'),
      new Option('--description <text>', 'kept in the report'),
      toggle('enable_heartbeats', 'end the run when a follower falls silent').default(true),
      new Option(
        '--periodic_result_file_name_template <path>',
        'write per-second statistics as they come; $0 is a number',
      ),
    ],
    follower: [
      new Option('--leader_address <host>', "the leader's name or address").default('localhost'),
      new Option(
        '--follower_address <host>',
        'how other followers reach this one (default: the address that faces the leader)',
      ),
      new Option('--follower_port <port>', 'the port on which they do; 0 takes a free one')
        .argParser(between(0, 65535))
        .default(9001),
      new Option('--follower_alias <name>', 'its name in reports and in follower_alias_to_id'),
      new Option('--device_name <name>', 'an RDMA adapter, or "tcp"').argParser(
        flagValue((text) => text && deviceName(text)),
      ),
      new Option('--ibverb_gid_override <index>', "the entry in the port's GID table; -1 chooses one").argParser(
        fabric('gidIndex', '-1'),
      ),
      new Option('--ibverb_mtu_override <bytes>', "the path MTU; 0 takes the port's").argParser(
        fabric('mtuBytes', '0'),
      ),
      new Option('--max_rd_atomic <count>', 'the most READs to have outstanding on a queue pair').argParser(
        between(1, 255),
      ),
      new Option('--max_dest_rd_atomic <count>', 'the most READs to answer at once').argParser(between(1, 255)),
      new Option(
        '--qp_memory_space_slots <count>',
        "at least a VerbsMarks peer's own value: it spans that many messages of our memory",
      )
        .argParser(between(1, 65536))
        .default(16),
      toggle(
        'ignore_outstanding_ops_at_cutoff',
        'operations that never complete at the end are a warning, not a failure',
      ),
    ],
  };
}

export function addRoleOptions(command: Command, role: Role): Command {
  const options = optionsOf();
  const foreign = options[role === 'leader' ? 'follower' : 'leader'];
  for (const option of [...options[role], ...options.both, ...foreign.map((other) => other.hideHelp())])
    command.addOption(option);
  return command.hook('preAction', () => {
    const { is_leader: isLeader } = command.opts<RoleOptions>();
    if (isLeader !== undefined && isLeader !== (role === 'leader'))
      throw inputError(`--is_leader=${isLeader} contradicts "${role}".`);
    for (const option of foreign.filter((other) => command.getOptionValueSource(other.attributeName()) === 'cli')) {
      process.stderr.write(`warning: ${option.long} has no effect on a ${role}.\n`);
    }
  });
}

/** Puts the role's command before a bare list of VerbsMarks' flags, and spells those as commander reads them. */
export function withRoleCommand(args: readonly string[]): string[] {
  const [first = ''] = args;
  const named = first === 'leader' || first === 'follower';
  if (!named && !first.startsWith('-')) return [...args];
  const all = Object.values(optionsOf()).flat();
  const nameOf = (arg: string): string => /^--?([a-z_]+)(=|$)/.exec(arg)?.[1] ?? '';
  const find = (name: string): Option | undefined => all.find((option) => option.name() === name);
  const spelt = args.map((arg) => {
    const name = nameOf(arg);
    if (find(name)) return arg.replace(/^--?/, '--');
    return name.startsWith('no') && find(name.slice(2))?.optional ? `--${name.slice(2)}=false` : arg;
  });
  if (named) return spelt;
  if (!spelt.some((arg) => find(nameOf(arg)))) return [...args];
  const at = spelt.findLastIndex((arg) => nameOf(arg) === 'is_leader');
  const value = spelt[at]?.split('=')[1] ?? spelt[at + 1] ?? '';
  return [at >= 0 && !/^(false|f|no|n|0)$/i.test(value) ? 'leader' : 'follower', ...spelt];
}

export function securityOf(options: RoleOptions): Security {
  const {
    grpc_creds: kind,
    tls_cert_file: certificateFile,
    tls_key_file: keyFile,
    tls_ca_file: authorityFile,
  } = options;
  if (kind === 'GRPC_CRED_SSL') {
    if (certificateFile && keyFile) return { mode: 'ssl', certificateFile, keyFile, authorityFile };
    throw inputError('GRPC_CRED_SSL needs --tls_cert_file and --tls_key_file.');
  }
  if (certificateFile ?? keyFile ?? authorityFile)
    throw inputError('The --tls_ flags need --grpc_creds=GRPC_CRED_SSL.');
  return { mode: kind === 'GRPC_CRED_LOCAL' ? 'local' : 'insecure' };
}
