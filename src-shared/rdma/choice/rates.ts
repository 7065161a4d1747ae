// The most payload that a port can move. These are upper bounds: no honest result lies above them.
import type { Adapter, FabricChoice, Pcie, PcieLink, Port, PortGid } from '../../model/hosts/inventory.ts';
import { isIpv4 } from './addresses.ts';

const TRANSPORT_BYTES = 12 + 4; // Base transport header and invariant CRC.
const INFINIBAND_LINK_BYTES = 8 + 2; // Local route header and variant CRC.
const ETHERNET_LINK_BYTES = 8 + 14 + 4 + 12; // Preamble, header, checksum and the gap between frames.
const GRH_BYTES = 40;
const UDP_BYTES = 8;
const TCP_IPV4_BYTES = 20 + 20;
const JUMBO_BYTES = 9600;
// Only root may read a device's maximum payload size, so take the largest that adapters use.
const PCIE_PAYLOAD_SHARE = 512 / (512 + 24);

/** The GT/s of each generation, from the first. */
export const PCIE_GENERATIONS = [2.5, 5, 8, 16, 32, 64, 128];

/** The bit rate left after line coding. */
export function pcieGbps({ gigatransfersPerSecond: speed, lanes }: PcieLink): number {
  const coding = speed <= 5 ? 8 / 10 : speed <= 32 ? 128 / 130 : 242 / 256;
  return speed * lanes * coding;
}

export function pciePayloadGbps(pcie: Pcie): number {
  return pcieGbps(pcie.bridge ?? pcie.current) * PCIE_PAYLOAD_SHARE;
}

export function formatPcie({ gigatransfersPerSecond, lanes }: PcieLink): string {
  return `${gigatransfersPerSecond} GT/s x${lanes}`;
}

/** "Gen5 x16", as orders and data sheets have it. */
export function formatPcieGeneration(link: PcieLink): string {
  const generation = PCIE_GENERATIONS.indexOf(link.gigatransfersPerSecond) + 1;
  return generation > 0 ? `Gen${generation} x${link.lanes}` : formatPcie(link);
}

/** InfiniBand up to FDR is sold by its signalling rate, and everything later by its data rate. */
function codingShare({ linkLayer, rateName = '' }: Port): number {
  if (linkLayer !== 'infiniband') return 1;
  if (/(X|[SDQ]DR)$/.test(rateName)) return 8 / 10;
  return rateName.endsWith('FDR') ? (56.25 / 56) * (64 / 66) : 1;
}

function overheadBytes(port: Port, gid: PortGid | undefined): number {
  if (port.linkLayer === 'infiniband') {
    return INFINIBAND_LINK_BYTES + (port.grhRequired ? GRH_BYTES : 0) + TRANSPORT_BYTES;
  }
  const networkBytes = gid?.type === 'roce-v1' ? GRH_BYTES : (!gid || isIpv4(gid.raw) ? 20 : 40) + UDP_BYTES;
  return ETHERNET_LINK_BYTES + networkBytes + TRANSPORT_BYTES;
}

function payloadShare(port: Port, gid: PortGid | undefined, mtuBytes: number): number {
  // iWARP's segments are TCP's, which fill the interface's MTU whatever the port's is.
  if (gid?.type === 'iwarp') return JUMBO_BYTES / (JUMBO_BYTES + ETHERNET_LINK_BYTES + TCP_IPV4_BYTES);
  return mtuBytes / (mtuBytes + overheadBytes(port, gid));
}

export function linkPayloadGbps(port: Port, gid: PortGid | undefined, mtuBytes: number): number | undefined {
  if (port.rateGbps === undefined) return undefined;
  return port.rateGbps * codingShare(port) * payloadShare(port, gid, mtuBytes);
}

/** There is no ceiling without the link's rate or an expected one, since PCIe alone would overstate it. */
export function ceilingOf(
  { adapter, port, gid }: { adapter: Adapter; port: Port; gid: PortGid | undefined },
  mtuBytes: number,
  expectedGbps: number | undefined,
): Pick<FabricChoice, 'ceilingGbps' | 'expectedGbps'> {
  const link = linkPayloadGbps(port, gid, mtuBytes) ?? Number.POSITIVE_INFINITY;
  const expected = (expectedGbps ?? Number.POSITIVE_INFINITY) * payloadShare(port, gid, mtuBytes);
  if (!Number.isFinite(Math.min(link, expected))) return { ceilingGbps: undefined };
  const hardware = Math.min(link, adapter.pcie ? pciePayloadGbps(adapter.pcie) : link);
  const lowest = Math.min(hardware, expected);
  const ceilingGbps = lowest < 1 ? Number(lowest.toPrecision(3)) : Math.round(lowest * 100) / 100;
  return expected < hardware ? { ceilingGbps, expectedGbps } : { ceilingGbps };
}
