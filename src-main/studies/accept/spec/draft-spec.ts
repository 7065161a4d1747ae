// A spec that says what the hosts have now, for someone to correct against the order.
import { groupBy, sumOf } from '../../../../src-shared/common/collections.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import { describeTally, shownIn, type Tally, usualIn } from '../../../../src-shared/model/acceptance/majority.ts';
import type { Topology } from '../../../../src-shared/rdma/topology/topology.ts';
import { mainGpus } from '../../../hosts/diagnosis/gpus.ts';
import { computeRails, fittedOn, majorityOf } from '../inventory/majority.ts';
import { linkRate, pcieLink } from './notations.ts';

/** Hosts' text must not end a comment's line. */
const comment = (text: string): string => `# ${text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ')}`;

/** `write` gives undefined for a value that a spec cannot state. */
function stated(
  field: string,
  tally: Tally | undefined,
  of: string,
  write: (value: string) => string | undefined,
): string[] {
  const [usual, commonest] = [usualIn(tally), shownIn(tally)[0]?.value];
  const found = comment(
    `Of ${counted(
      sumOf(tally ?? [], ({ count }) => count),
      of,
    )}: ${describeTally(tally)}.`,
  );
  const value = commonest && write(commonest);
  if (!commonest) return [comment(`No ${of} shows a value for ${field}.`)];
  if (!value) return [found, comment(`That gives no value for ${field}.`)];
  if (usual === undefined) return [found, comment('There is no majority. Choose one:'), comment(`${field}: ${value}`)];
  return [...(tally?.length === 1 ? [] : [found]), `${field}: ${value}`];
}

export function draftSpec(topology: Topology, isChosen = computeRails, absent: readonly string[] = []): string {
  const hosts = [...topology.hosts.values()];
  const majority = majorityOf(topology, isChosen);
  const fitted = hosts.flatMap((host) => fittedOn(host, isChosen));
  const model = usualIn(majority.model);
  const firmware = majority[model === undefined ? 'firmware' : `firmware of ${model}`];
  const gpuKinds = groupBy(hosts, ({ inventory: { gpus } }) => (gpus ? mainGpus(gpus)[0]?.kind : undefined));
  const gpuKind = [...gpuKinds].find(([, same]) => 2 * same.length > hosts.length)?.[0];
  const quote = (value: string): string => JSON.stringify(value);
  const lines = [
    comment(
      `Drafted from what ${counted(hosts.length, 'host')} had. Check each line against the order before relying on it.`,
    ),
    ...(absent.length > 0 ? [comment(`Not reached: ${absent.join(', ')}.`)] : []),
    comment('Where a line is left out, hosts are held to the majority and to their own ceilings.'),
    '',
    ...stated('adapters_per_host', majority.adaptersPerHost, 'host', (count) => (count === '0' ? undefined : count)),
    ...(usualIn(majority.gpusPerHost) === '0' ? [] : stated('gpus_per_host', majority.gpusPerHost, 'host', String)),
    // The board id says more than the product: which ports, and whose firmware.
    ...stated('model', majority.model, 'adapter', (name) => {
      const [, product, board] = /^(.*) \((.*)\)$/.exec(name) ?? [];
      return product && board ? `${quote(board)}  ${comment(product)}` : quote(name);
    }),
    ...(firmware || fitted.every(({ adapter }) => !adapter.firmware)
      ? stated('firmware', firmware, 'adapter', quote)
      : [comment('The models differ, so list the firmware of each: firmware: ["...", "..."]')]),
    ...stated(
      'link_rate',
      majority.linkRate,
      'adapter',
      (rate) => (linkRate.read(rate) && `${linkRate.read(rate)}G`) || undefined,
    ),
    ...stated('pcie', majority.pcie, 'adapter', (link) => pcieLink.read(link) && quote(link)),
    ...stated('mtu', majority.mtu, 'adapter', String),
    ...(fitted.some(({ port }) => port.linkLayer === 'ethernet')
      ? stated('lossless_priority', majority.pfc, 'adapter', (pfc) => /^priority (\d)/.exec(pfc)?.[1])
      : []),
    `memory: [host${gpuKind ? `, ${gpuKind}` : ''}]`,
    '',
    comment('No traffic was sent, so the rest are examples. Take the figures from the order, and remove the #.'),
    comment("line_rate_share: 90%   # the least payload of each port, as a share of its link's rate"),
    comment('latency: 4us           # the most for half a round trip, at the median'),
    comment("oversubscription: 1:1  # what the leaves' uplinks are built for"),
    comment('error_counters { link: 0 discards: 0 retransmits: 1000 }  # the most that each may rise on one port'),
    comment('burn_in: 8h            # how long to keep every port loaded'),
    comment('link_flaps: 0          # how often a link may go down in that time'),
    comment("throughput_sag: 10%    # how far a port's throughput may fall in that time"),
  ];
  return `${lines.join('\n')}\n`;
}
