// What an adapter is held to before any traffic: how to read each value, and whether it meets a spec or the majority.
import { byName } from '../../../../src-shared/common/many-hosts.ts';
import { formatGbps } from '../../../../src-shared/common/units.ts';
import type { AcceptanceSpec } from '../../../../src-shared/model/acceptance/spec.ts';
import type { Adapter, Inventory, PcieLink, Port } from '../../../../src-shared/model/hosts/inventory.ts';
import type { InventoryCode } from '../../../../src-shared/model/problem-codes.ts';
import { interfaceNamed } from '../../../../src-shared/rdma/choice/faults.ts';
import { formatPcieGeneration, pcieGbps } from '../../../../src-shared/rdma/choice/rates.ts';
import { describeModel, products } from '../../../../src-shared/rdma/topology/products.ts';
import { portProperties } from '../../../hosts/diagnosis/properties.ts';
import { linkRate, pcieLink } from '../spec/notations.ts';

export interface Fitted {
  inventory: Inventory;
  adapter: Adapter;
  port: Port;
}

export interface Demand {
  expected: string;
  /** Undefined where the host does not show enough to tell. */
  isMetBy: (fitted: Fitted) => boolean | undefined;
}

export interface Item {
  title: string;
  /** Its field in a spec. */
  field: string;
  code: InventoryCode;
  remedy: string;
  /** Undefined where the host does not show it. */
  valueOf: (fitted: Fitted) => string | undefined;
  /** Only adapters of one kind are compared. */
  kindOf?: (fitted: Fitted) => string | undefined;
  /** What to say of a value that is absent for a known reason. */
  whyAbsent?: (fitted: Fitted) => string | undefined;
  bySpec: (spec: AcceptanceSpec) => Demand | undefined;
  /** Where more than the majority's value is no fault. Otherwise it must be equal. */
  atLeast?: (usual: string) => Demand | undefined;
}

/** True if any is, and otherwise undefined if any cannot be told. */
function anyOf(answers: readonly (boolean | undefined)[]): boolean | undefined {
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

const plain = (name: string): string =>
  name
    .toLowerCase()
    .replace(/^(nvidia|mellanox|broadcom)\s+|[^a-z\d]/g, '')
    .replace(/^cx/, 'connectx');
const shapeOf = (name: string): string => plain(name).replace(/\d/g, '0');
const productNames = new Set(Object.values(products).map(plain));

function isModel(wanted: string, { pciId, board }: Adapter): boolean | undefined {
  const product = pciId && products[pciId];
  if ([product, board, pciId].some((name) => name && plain(name) === plain(wanted))) return true;
  // A product that has no name here, such as a virtual function, may still be the one that is wanted.
  const isComparable =
    (product && (board || productNames.has(plain(wanted)))) ||
    (board && shapeOf(board) === shapeOf(wanted)) ||
    (pciId && /^[\da-f]{4}:[\da-f]{4}$/i.test(wanted));
  return isComparable ? false : undefined;
}

function isFirmware(wanted: string, { firmware }: Adapter): boolean | undefined {
  if (!firmware) return undefined;
  if (!wanted.startsWith('>=')) return firmware === wanted;
  const version = /^\d+(\.\d+)*/.exec(firmware)?.[0];
  return version === undefined ? undefined : byName(version, wanted.slice(2)) >= 0;
}

function leastRate(gbps: number | undefined): Demand | undefined {
  if (gbps === undefined) return undefined;
  return {
    expected: formatGbps(gbps),
    isMetBy: ({ port: { rateGbps } }) => (rateGbps === undefined ? undefined : rateGbps >= gbps),
  };
}

function leastPcie(link: PcieLink | undefined): Demand | undefined {
  return (
    link && {
      expected: formatPcieGeneration(link),
      isMetBy: ({ adapter: { pcie } }) => pcie && pcieGbps(pcie.bridge ?? pcie.current) >= pcieGbps(link),
    }
  );
}

const linkOf = ({ inventory, port }: Fitted) =>
  port.linkLayer === 'ethernet' ? interfaceNamed(inventory, port.interfaceName) : undefined;

export const items = {
  model: {
    title: 'model',
    field: 'model',
    code: 'wrong-model',
    remedy: 'Replace the adapter with the model that was ordered.',
    valueOf: ({ adapter }) => describeModel(adapter),
    bySpec: ({ models }) =>
      models && {
        expected: models.join(' or '),
        isMetBy: ({ adapter }) => anyOf(models.map((wanted) => isModel(wanted, adapter))),
      },
  },
  firmware: {
    title: 'firmware',
    field: 'firmware',
    code: 'wrong-firmware',
    remedy: 'Install the expected firmware, and reset the adapter or restart the host.',
    valueOf: ({ adapter }) => adapter.firmware || undefined,
    kindOf: ({ adapter }) => describeModel(adapter),
    bySpec: ({ firmware }) =>
      firmware && {
        expected: firmware.map((wanted) => wanted.replace(/^>=(.*)/, '$1 or later')).join(' or '),
        isMetBy: ({ adapter }) => anyOf(firmware.map((wanted) => isFirmware(wanted, adapter))),
      },
  },
  linkRate: {
    title: 'link rate',
    field: 'link_rate',
    code: 'wrong-link-rate',
    remedy: "Check the cable, the transceivers and the switch port's speed.",
    valueOf: ({ port }) => (port.rateGbps === undefined ? undefined : formatGbps(port.rateGbps)),
    bySpec: ({ linkRateGbps }) => leastRate(linkRateGbps),
    atLeast: (usual) => leastRate(linkRate.read(usual)),
  },
  pcie: {
    title: 'PCIe link',
    field: 'pcie',
    code: 'wrong-pcie-link',
    remedy: 'Reseat the adapter and its riser, and check the slot in the BIOS.',
    valueOf: ({ adapter: { pcie } }) => pcie && formatPcieGeneration(pcie.bridge ?? pcie.current),
    bySpec: ({ pcie }) => leastPcie(pcie),
    atLeast: (usual) => leastPcie(pcieLink.read(usual)),
  },
  mtu: {
    title: 'MTU',
    field: 'mtu',
    code: 'wrong-mtu',
    remedy: "Set the MTU of the port's interface, or on InfiniBand of its partition, as on the other hosts.",
    valueOf: ({ port }) => String(port.activeMtuBytes),
    bySpec: ({ mtuBytes }) =>
      mtuBytes === undefined
        ? undefined
        : { expected: String(mtuBytes), isMetBy: ({ port }) => port.activeMtuBytes === mtuBytes },
  },
  pfc: {
    title: 'PFC',
    field: 'lossless_priority',
    code: 'wrong-lossless-priority',
    remedy: 'Turn PFC on for the same priority on every host and switch.',
    valueOf: (fitted) => portProperties(fitted.port, linkOf(fitted)).PFC,
    whyAbsent: ({ port }) => (port.linkLayer === 'infiniband' ? 'InfiniBand has no PFC' : undefined),
    bySpec: ({ losslessPriority }) =>
      losslessPriority === undefined
        ? undefined
        : {
            expected: `priority ${losslessPriority}`,
            isMetBy: (fitted) => linkOf(fitted)?.pfcPriorities?.includes(losslessPriority),
          },
  },
} satisfies Record<string, Item>;

export type ItemName = keyof typeof items;
export const allItems = Object.entries(items) as [ItemName, Item][];
