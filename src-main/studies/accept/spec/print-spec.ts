// A spec as the text of a file, so that whoever gets the sheet can run its commands.
import type { AcceptanceSpec } from '../../../../src-shared/model/acceptance/spec.ts';
import { formatPcieGeneration } from '../../../../src-shared/rdma/choice/rates.ts';

const exact = (value: number): number => Number(value.toPrecision(12));
const percent = (share: number | undefined): string | undefined => (share ? `${exact(share * 100)}%` : undefined);
const listed = (values: readonly string[] | undefined): string | undefined =>
  values && JSON.stringify(values.length === 1 ? values[0] : values);

function lengthOf(ns: number): string {
  const seconds = exact(ns / 1e9);
  return seconds % 3600 === 0 ? `${seconds / 3600}h` : seconds % 60 === 0 ? `${seconds / 60}min` : `${seconds}s`;
}

export function printSpec(spec: AcceptanceSpec): string {
  const { linkRateGbps, pcie, latencyNs, oversubscription, errorCounters, memory, burnInNs } = spec;
  const counters = Object.entries(errorCounters ?? {}).map(([kind, most]) => `${kind}: ${most}`);
  const fields = {
    adapters_per_host: spec.adaptersPerHost,
    gpus_per_host: spec.gpusPerHost,
    model: listed(spec.models),
    firmware: listed(spec.firmware),
    link_rate: linkRateGbps && `${linkRateGbps}G`,
    pcie: pcie && `"${formatPcieGeneration(pcie)}"`,
    mtu: spec.mtuBytes,
    lossless_priority: spec.losslessPriority,
    line_rate_share: percent(spec.lineRateShare),
    latency: latencyNs && `${exact(latencyNs / 1000)}us`,
    oversubscription: oversubscription && `${oversubscription}:1`,
    error_counters: errorCounters && `{ ${counters.join(' ')} }`,
    memory: memory && `[${memory.join(', ')}]`,
    burn_in: burnInNs && lengthOf(burnInNs),
    link_flaps: spec.linkFlaps,
    throughput_sag: percent(spec.throughputSag),
  };
  return Object.entries(fields)
    .map(([name, value]) => (value === undefined ? '' : `${name}: ${value}\n`))
    .join('');
}
