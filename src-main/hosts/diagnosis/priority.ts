// Which Ethernet priority RoCE traffic travels in, and whether PFC protects it.
import type { FabricChoice, NetworkInterface, Port } from '../../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';

/** A traffic class is a DSCP value above two bits for ECN. */
const DSCP_STEP = 4;
const ECN_CAPABLE = 2;
/** What vendors' guides use for RoCE. */
const USUAL_DSCP = 26;

type Advice = Pick<Problem, 'code' | 'remedy' | 'values'>;

function adviceByDscp({ name, dscpPriorities = {} }: NetworkInterface, port: Port, lossless: number[]): Advice {
  const usable = Object.entries(dscpPriorities).flatMap(([dscp, to]) => (lossless.includes(to) ? Number(dscp) : []));
  const dscp = usable.includes(USUAL_DSCP) ? USUAL_DSCP : usable[0];
  if (dscp === undefined) {
    const remedy = `No DSCP value leads there. Map one: dcb app add dev ${name} dscp-prio ${USUAL_DSCP}:${lossless[0]}.`;
    return { code: 'no-lossless-dscp', remedy };
  }
  const trafficClass = String(dscp * DSCP_STEP + ECN_CAPABLE);
  if (port.forcedTrafficClass !== undefined) {
    const remedy = `The driver puts this class on every QP. Write ${trafficClass} to the adapter's tc/${port.number}/traffic_class in sysfs.`;
    return { code: 'lossy-forced-class', remedy };
  }
  return { code: 'lossy-traffic-class', remedy: `Run with --traffic-class ${trafficClass}.`, values: { trafficClass } };
}

/** Undefined unless the traffic is lossy while another priority is lossless. */
export function priorityWarning(
  link: NetworkInterface,
  port: Port,
  { serviceLevel, gidIndex, iwarp }: FabricChoice,
  askedClass: number,
): Problem | undefined {
  const { pfcPriorities: lossless = [], dscpPriorities } = link;
  const trust = link.trust ?? (dscpPriorities && 'dscp');
  const trafficClass = port.forcedTrafficClass ?? askedClass;
  const dscp = Math.floor(trafficClass / DSCP_STEP);
  // RoCE v1 has no IP header.
  const isByDscp = trust === 'dscp' && port.gids.find(({ index }) => index === gidIndex)?.type !== 'roce-v1';
  if (iwarp || !trust || lossless.length === 0 || (isByDscp && !dscpPriorities)) return undefined;
  const priority = isByDscp ? (dscpPriorities?.[dscp] ?? 0) : serviceLevel % 8;
  if (lossless.includes(priority)) return undefined;
  const cause = isByDscp ? `traffic class ${trafficClass} (DSCP ${dscp})` : `service level ${serviceLevel}`;
  const level = String(lossless[0]);
  const advice: Advice = isByDscp
    ? adviceByDscp(link, port, lossless)
    : {
        code: 'lossy-service-level',
        remedy: `Run with --service-level ${level}, which switches see only on a VLAN.`,
        values: { level },
      };
  const message = `${cause} puts the traffic in priority ${priority}, which is lossy, while PFC protects priority ${lossless.join(' and ')}.`;
  return { kind: 'measurement', message, ...advice };
}
