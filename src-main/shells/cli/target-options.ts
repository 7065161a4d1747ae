// The flags that say where followers run.
import { type Command, InvalidArgumentError } from 'commander';
import type { FabricNumber } from '../../../proto/host-list.ts';
import type { FabricSettings } from '../../../proto/inventory.ts';
import { inputError, messageOf } from '../../../proto/problem.ts';
import { deviceName, fabricNumber } from '../../hosts/field-values.ts';
import { localLauncher } from '../../hosts/local-launcher.ts';
import type { Launcher } from '../../leader/launcher.ts';

export interface FabricOptions {
  device?: string;
  ibPort?: number;
  gidIndex?: number;
  mtu?: number;
  serviceLevel?: number;
  pkeyIndex?: number;
  trafficClass?: number;
}

export interface TargetOptions extends FabricOptions {
  local?: boolean;
}

function flagValue<Value>(read: (text: string) => Value): (text: string) => Value {
  return (text) => {
    try {
      return read(text);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  };
}

export function addFabricOptions(command: Command): Command {
  const number = (name: FabricNumber) => flagValue((text) => fabricNumber(name, text));
  return command
    .option('--device <name>', 'an RDMA adapter, "all" for a follower on each, or "tcp"', flagValue(deviceName))
    .option('--ib-port <number>', "the adapter's port", number('ibPort'))
    .option('--gid-index <number>', "the entry in the port's GID table", number('gidIndex'))
    .option('--mtu <bytes>', 'the path MTU: 256, 512, 1024, 2048 or 4096', number('mtuBytes'))
    .option('--service-level <number>', 'the service level, 0 to 15', number('serviceLevel'))
    .option('--pkey-index <number>', "the entry in the port's partition table", number('pkeyIndex'))
    .option('--traffic-class <number>', "replaces every pattern's traffic_class", number('trafficClass'));
}

/** Only the settings that were given, so that the result can be laid over others. */
export function fabricSettingsOf(options: FabricOptions): FabricSettings {
  const { device, ibPort, gidIndex, mtu: mtuBytes, serviceLevel, pkeyIndex, trafficClass } = options;
  const settings = { device, ibPort, gidIndex, mtuBytes, serviceLevel, pkeyIndex, trafficClass };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

export function addTargetOptions(command: Command): Command {
  return addFabricOptions(command.option('--local', 'run the followers on this computer (on tcp, unless --device)'));
}

export async function launcherFor(options: TargetOptions): Promise<Launcher> {
  if (!options.local) throw inputError('Say where the followers run.', 'Add --local.');
  return localLauncher(fabricSettingsOf(options));
}
